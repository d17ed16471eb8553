import { useState } from "preact/hooks";
import type { ReplyOf } from "../api/client.ts";
import { useSession } from "../api/session.tsx";
import { Empty, Facts, Section } from "../ui/bits.tsx";
import { ActionButton } from "../ui/form.tsx";
import { exactUsd, moment, plural, words } from "../ui/format.ts";
import { Failure, Loaded, useLoad } from "../ui/load.tsx";
import { Heading } from "../ui/page.tsx";
import { hrefOf } from "../ui/router.ts";
import { Table } from "../ui/table.tsx";

type Result = ReplyOf<"GET /admin/reconcile"> & { at: number };

export function Reconciliation() {
  const { api } = useSession();
  const [result, setResult] = useState<Result | null>(null);
  async function reconcile() {
    setResult(null);
    setResult({ ...(await api("GET /admin/reconcile")), at: Date.now() });
  }
  return (
    <>
      <Heading
        title="Reconciliation"
        lead="Compares each account's live balance with its ledger, and each charge with its receipt."
      >
        <ActionButton class="primary" onClick={reconcile}>
          Reconcile now
        </ActionButton>
      </Heading>
      <div class="stack" role="status">
        {result ? (
          <Outcome {...result} />
        ) : (
          <Empty title="Not run yet">It wakes every account, so it runs only when you ask.</Empty>
        )}
      </div>
      <TokenBooks />
    </>
  );
}

function Outcome({ ok, accounts, mismatches, at }: Result) {
  return (
    <>
      <div class={`note ${ok ? "good" : "bad"}`}>
        <h2>{ok ? "The books agree" : plural(mismatches.length, "mismatch", "mismatches")}</h2>
        <p>
          {plural(accounts, "account")}, {moment(at)}
        </p>
      </div>
      {!ok && (
        <Table
          label="Mismatches"
          rows={mismatches}
          keyOf={(mismatch) => JSON.stringify(mismatch)}
          columns={[
            {
              title: "Account",
              cell: ({ account_id }) => <a href={hrefOf(["accounts", account_id])}>{account_id}</a>,
            },
            { title: "Kind", cell: ({ kind }) => words(kind) },
            { title: "Detail", cell: ({ detail }) => detail },
            { title: "Call", cell: ({ generation_id }) => generation_id && <code>{generation_id}</code> },
          ]}
        />
      )}
    </>
  );
}

function TokenBooks() {
  const { api } = useSession();
  const books = useLoad(async (signal) => (await api("GET /admin/tokens", { signal })).data);
  const dollars = (pico: string) => exactUsd(BigInt(pico));
  return (
    <Section title="Blind tokens">
      <Loaded from={books}>
        {({
          faults,
          bought_pico,
          spent_pico,
          outstanding_pico,
          rounded_off_pico,
          expired_pico,
          voided_pico,
        }) => (
          <div class="card stack">
            {faults.map((fault) => (
              <Failure key={fault} error={fault} />
            ))}
            <Facts
              of={{
                Spent: dollars(spent_pico),
                Outstanding: dollars(outstanding_pico),
                "Rounded off": dollars(rounded_off_pico),
                Expired: dollars(expired_pico),
                ...(voided_pico !== "0" && { "Void since a restore": dollars(voided_pico) }),
                Bought: <strong>{dollars(bought_pico)}</strong>,
              }}
            />
          </div>
        )}
      </Loaded>
    </Section>
  );
}
