import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice } from "../../ui/bits.tsx";
import { Checked } from "../../ui/checked.tsx";
import { download, downloadJson } from "../../ui/download.ts";
import { ActionButton } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { BusinessDialog } from "./business.tsx";
import { LaneReport } from "./lanes.tsx";
import { Paper, type Saved } from "./paper.tsx";
import { MonthField, monthIn } from "./period.tsx";
import "./statements.css";

const VIEWS = { statement: "Statement", lanes: "Lane report" };

export function Statements() {
  const { query } = usePlace();
  const month = monthIn(query.get("month"));
  const view = query.get("view") === "lanes" ? "lanes" : "statement";
  const show = (month: string, view: string) =>
    go(hrefOf(["statements"], { month, view: view === "lanes" ? view : undefined }), { replace: true });
  return (
    <>
      <div class="screen-only">
        <div class="stack">
          <Heading title="Statements" lead="A signed month of the ledger. Days and months are in UTC." />
          <div class="row statements-bar">
            <MonthField month={month} onChange={(month) => show(month, view)} />
            <Choice label="View" options={VIEWS} value={view} onChange={(view) => show(month, view)} />
          </div>
        </div>
      </div>
      {view === "lanes" ? <LaneReport month={month} /> : <Statement month={month} />}
    </>
  );
}

function Statement({ month }: { month: string }) {
  const { api } = useSession();
  const load = useLoad(
    async (signal) => (await api("GET /api/v1/statements/{month}", { params: { month }, signal })).data,
    [month],
  );
  return <Loaded from={load}>{(saved) => <Signed saved={saved} onChanged={load.reload} />}</Loaded>;
}

function Signed({ saved, onChanged }: { saved: Saved; onChanged(): void }) {
  const { api, may } = useSession();
  const { month } = saved.statement;
  const verdict = useLoad(async () => (await import("./check.ts")).verifyStatement(saved), [saved.signed]);
  const [isEditing, setEditing] = useState(false);
  async function saveCsv() {
    const reply = await api.raw("GET /api/v1/statements/{month}", {
      params: { month },
      query: { format: "csv" },
    });
    download(`statement-${month}.csv`, await reply.blob());
  }
  return (
    <>
      <div class="screen-only statements-width">
        <div class="form">
          <div class="row">
            <button type="button" class="primary" onClick={() => print()}>
              Print
            </button>
            <ActionButton onClick={() => downloadJson(`statement-${month}.json`, { data: saved })}>
              Signed JSON
            </ActionButton>
            <ActionButton onClick={saveCsv}>CSV</ActionButton>
            <a class="button" href={hrefOf(["proof-packs"], { month })}>
              Proof pack
            </a>
            {may("manage_account") && (
              <button type="button" onClick={() => setEditing(true)}>
                Business details
              </button>
            )}
          </div>
          <div aria-live="polite">
            <Loaded from={verdict}>
              {(verdict) => (
                <Checked
                  verdict={verdict}
                  holds="It is signed, and adds up."
                  fails="This statement does not hold."
                />
              )}
            </Loaded>
          </div>
        </div>
      </div>
      <Paper saved={saved} isSound={verdict.value?.ok} />
      {isEditing && (
        <BusinessDialog of={saved.business} onChanged={onChanged} onClose={() => setEditing(false)} />
      )}
    </>
  );
}
