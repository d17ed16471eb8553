import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { Checked } from "../../ui/checked.tsx";
import { downloadJson } from "../../ui/download.ts";
import { ActionButton } from "../../ui/form.tsx";
import { count, moment } from "../../ui/format.ts";
import { Loaded, Pager, useLoad, usePaged } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { useKeyNames } from "../keys/key.ts";
import { newestFirst, type Reader, readerOf, wholeChain } from "./chain.ts";
import { particulars, whatHappened, whoDidIt } from "./words.ts";
import "./audit.css";

/** A longer chain is megabytes, so it is fetched only when that is asked for. */
const CHECKED_UNASKED = 5000;

export function AccountAudit() {
  const { api } = useSession();
  const read = readerOf((input) => api("GET /api/v1/audit", input));
  return (
    <Audit read={read} lead="Every change to this account's keys, credit and settings, in a hash chain." />
  );
}

export function TeamAudit({ team }: { team: string }) {
  const { api } = useSession();
  const read = readerOf((input) => api("GET /api/v1/teams/{team}/audit", { ...input, params: { team } }));
  return (
    <Audit
      read={read}
      lead="Every change to this team's keys, members and budget, in a hash chain of its own."
    />
  );
}

export function OperatorAudit() {
  const { api } = useSession();
  const read = readerOf((input) => api("GET /admin/audit", input));
  return (
    <Audit
      read={read}
      lead="Every change to providers, settings and signing keys, and the courier's record, in a hash chain."
    />
  );
}

function Audit({ read, lead }: { read: Reader; lead: string }) {
  const ends = useLoad((signal) => read(0, 1, signal));
  const [isAsked, setAsked] = useState(false);
  async function save() {
    const whole = await wholeChain(read);
    downloadJson(`audit-${whole.chain}-${whole.head.seq}.json`, whole);
  }
  return (
    <>
      <Heading title="Audit log" lead={lead}>
        <ActionButton onClick={save}>Export JSON</ActionButton>
      </Heading>
      <Loaded from={ends}>
        {({ head, checkpoint }) => (
          <>
            <div aria-live="polite">
              {isAsked || head.seq - checkpoint.seq <= CHECKED_UNASKED ? (
                <Check read={read} />
              ) : (
                <div class="note plain">
                  <p>
                    To check the chain, the browser must fetch its {count(head.seq - checkpoint.seq)} entries.
                  </p>
                  <button type="button" onClick={() => setAsked(true)}>
                    Check the chain
                  </button>
                </div>
              )}
            </div>
            <Entries read={read} head={head.seq} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Check({ read }: { read: Reader }) {
  const verdict = useLoad(async (signal) => {
    const [{ checkAudit }, whole] = await Promise.all([import("./check.ts"), wholeChain(read, signal)]);
    return checkAudit(whole);
  });
  return (
    <Loaded from={verdict}>
      {(verdict) => (
        <Checked verdict={verdict} holds="The chain is sound." fails="The chain does not hold." />
      )}
    </Loaded>
  );
}

function Entries({ read, head }: { read: Reader; head: number }) {
  const entries = usePaged((cursor, signal) => newestFirst(read, Number(cursor ?? head), signal));
  const nameOfKey = useKeyNames();
  return (
    <>
      <Loaded from={entries}>
        {(rows) => (
          <Table
            label="Audit log"
            rows={rows}
            keyOf={({ seq }) => seq}
            empty={<Empty title="No entries">The next change will be listed here.</Empty>}
            columns={[
              {
                title: "Change",
                cell: (entry) => (
                  <>
                    {whatHappened(entry, nameOfKey)}
                    <small>{particulars(entry, nameOfKey)}</small>
                  </>
                ),
              },
              { title: "By", cell: (entry) => <div class="audit-actor">{whoDidIt(entry, nameOfKey)}</div> },
              { title: "When", kind: "number", cell: ({ at }) => moment(at) },
              { title: "Entry", kind: "number", cell: ({ seq }) => count(seq) },
            ]}
          />
        )}
      </Loaded>
      <Pager of={entries} />
    </>
  );
}
