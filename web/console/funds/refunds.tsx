import { useState } from "preact/hooks";
import { REFUND_CAUSES } from "../../../core/refunds/causes.ts";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Facts, Section } from "../../ui/bits.tsx";
import { Checked } from "../../ui/checked.tsx";
import { Code } from "../../ui/code.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { exactUsd, moment, shortened } from "../../ui/format.ts";
import { Loaded, Pager, useLoad, usePaged } from "../../ui/load.tsx";
import { hrefOf } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { STATES } from "../../wallet/payout.tsx";

export type Refund = ItemOf<"GET /api/v1/refunds">;

const PAGE_SIZE = 10;

function causeOf({ rule }: Refund): string {
  const cause = REFUND_CAUSES[rule];
  return `${cause.charAt(0).toUpperCase()}${cause.slice(1)}.`;
}

function Destination({ of: { to, payout } }: { of: Refund }) {
  if (to === "balance") return <>The balance</>;
  return (
    <>
      {payout ? shortened(payout.wallet) : "The wallet"}
      <small>{payout ? STATES[payout.status].title : "In the balance until it is sent"}</small>
    </>
  );
}

export function Refunds() {
  const { api } = useSession();
  const list = usePaged((cursor, signal) =>
    api("GET /api/v1/refunds", { query: { cursor, limit: PAGE_SIZE }, signal }),
  );
  const [opened, open] = useState<Refund | null>(null);
  const call = (refund: Refund) => (
    <>
      <a href={hrefOf(["activity", refund.call_id])}>{moment(refund.created_at)}</a>
      <small>{causeOf(refund)}</small>
    </>
  );
  const receipt = (refund: Refund) =>
    refund.receipt && (
      <ActionButton class="quiet" onClick={() => open(refund)}>
        Receipt
      </ActionButton>
    );
  return (
    <Section title="Refunds">
      <Loaded from={list}>
        {(rows) => (
          <Table
            label="Refunds"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No refunds">
                A call that cost more through no fault of yours is refunded without your asking, and listed
                here.
              </Empty>
            }
            columns={[
              { title: "Call", cell: call },
              { title: "To", cell: (refund) => <Destination of={refund} /> },
              { title: "Refunded", kind: "number", cell: ({ amount_usd }) => exactUsd(amount_usd) },
              { title: "Actions", kind: "actions", cell: receipt },
            ]}
          />
        )}
      </Loaded>
      <Pager of={list} />
      {opened?.receipt && <Receipt of={opened} receipt={opened.receipt} onClose={() => open(null)} />}
    </Section>
  );
}

function Receipt({ of, receipt, onClose }: { of: Refund; receipt: string; onClose(): void }) {
  const verdict = useLoad(async () => (await import("./check.ts")).checkRefund(of, receipt));
  return (
    <Dialog title="The refund's receipt" isWide onClose={onClose}>
      <Facts
        of={{
          Call: <code>{of.call_id}</code>,
          Why: causeOf(of),
          "Provider at fault": of.provider,
          Charged: exactUsd(of.charged_usd),
          Refunded: exactUsd(of.amount_usd),
        }}
      />
      <Loaded from={verdict}>
        {(verdict) => (
          <Checked verdict={verdict} holds="The receipt is sound." fails="The receipt does not verify." />
        )}
      </Loaded>
      <Code label="Receipt" text={receipt} wraps />
    </Dialog>
  );
}
