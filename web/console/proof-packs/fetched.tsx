import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Section } from "../../ui/bits.tsx";
import { Checked } from "../../ui/checked.tsx";
import { dayName, utcTime } from "../../ui/days.ts";
import { download } from "../../ui/download.ts";
import { ActionButton } from "../../ui/form.tsx";
import { count, exactUsd, plural } from "../../ui/format.ts";
import { Failure, useLoad } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";
import { fetchPack, type Pack, type Progress, type Wanted } from "./pack.ts";

/** Chromium drops downloads that come faster than ten a second. */
const BETWEEN_FILES_MS = 250;

export function Fetched({ wanted, onStop }: { wanted: Wanted; onStop(): void }) {
  const { api } = useSession();
  const [progress, setProgress] = useState<Progress | null>(null);
  const pack = useLoad((signal) => fetchPack(api, wanted, signal, setProgress));
  // Apart from the fetch, so that a pack can be saved even if its check cannot run.
  const verdict = useLoad(
    async (signal) => pack.value && (await import("./check.ts")).verifyPack(pack.value, signal, setProgress),
    [pack.value?.about.id],
  );
  const stuck = [pack, verdict].find(({ error }) => error !== undefined);
  return (
    <>
      <div aria-live="polite">
        {stuck && <Failure error={stuck.error} retry={stuck.reload} />}
        {!stuck && !verdict.value && <Working progress={progress} onStop={onStop} />}
        {verdict.value && (
          <Checked verdict={verdict.value} holds="The pack holds." fails="The pack does not hold." isOpen />
        )}
      </div>
      {pack.value && <Files pack={pack.value} />}
    </>
  );
}

function Working({ progress, onStop }: { progress: Progress | null; onStop(): void }) {
  const words = progress
    ? `${progress.doing}: ${count(progress.done)} of ${plural(progress.parts, "part")} done`
    : "Fetching the first part";
  return (
    <div class="note plain">
      <p>{words}</p>
      <button type="button" onClick={onStop}>
        Stop
      </button>
      <progress class="info" aria-label="Parts done" max={progress?.parts ?? 1} value={progress?.done ?? 0} />
    </div>
  );
}

function Files({ pack: { about, statement, parts } }: { pack: Pack }) {
  const files = statement ? [statement, ...parts] : parts;
  async function saveAll() {
    for (const file of files) {
      download(file.name, file);
      await new Promise((resume) => setTimeout(resume, BETWEEN_FILES_MS));
    }
  }
  return (
    <Section
      title={`${dayName(about.from)} to ${dayName(about.to)}`}
      actions={
        <ActionButton class="primary" onClick={saveAll}>
          Save {plural(files.length, "file")}
        </ActionButton>
      }
    >
      <p class="small">
        {plural(about.charges.count, "charge")}, {exactUsd(BigInt(about.charges.amount_pico))} in all
        {!about.final && `, up to ${utcTime(about.as_of)}`}. Give the files together to{" "}
        <a href="/verify">Verify</a>, or to <code>waybill verify</code>.{" "}
        {files.length > 1 && "Your browser may ask before it saves several."}
      </p>
      <Table
        label="Files"
        rows={files}
        keyOf={({ name }) => name}
        columns={[
          { title: "File", cell: ({ name }) => name },
          { title: "Size", kind: "number", cell: ({ size }) => `${count(Math.ceil(size / 1024))} KB` },
          {
            title: "Actions",
            kind: "actions",
            cell: (file) => (
              <ActionButton
                class="quiet"
                label={`Save ${file.name}`}
                onClick={() => download(file.name, file)}
              >
                Save
              </ActionButton>
            ),
          },
        ]}
      />
    </Section>
  );
}
