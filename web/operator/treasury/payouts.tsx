import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { Options } from "../../ui/fields.tsx";
import { exactUsd, moment, shortened } from "../../ui/format.ts";
import { Loaded, Pager, usePaged, useRefreshInView } from "../../ui/load.tsx";
import { hrefOf } from "../../ui/router.ts";
import { RowActions, Table } from "../../ui/table.tsx";
import { Hex, Transaction } from "../../wallet/hex.tsx";
import { type Delay, type Payout, PayoutState, PURPOSES, STATES } from "../../wallet/payout.tsx";

const REFRESH_MS = 15_000;
const PAGE_SIZE = 25;

const REMEDIES: Partial<Record<Delay, string>> = {
  no_sanctions_list: "See under Jobs why it has not been fetched.",
  restored: "Go through GET /admin/restore, and then POST /admin/restore/release.",
  no_key: "Set CHAIN_TREASURY_KEY.",
  fee_above_cap: "The limit is CHAIN_MAX_FEE_GWEI.",
  no_gas: "Send it some of the chain's own coin.",
  would_fail: "The treasury may hold too little, or the token may bar the wallet.",
};

const FILTERS = {
  "": "Every state",
  ...Object.fromEntries(Object.entries(STATES).map(([status, { title }]) => [status, title])),
  queued: "Waiting to be sent",
};

const canCancel = ({ status, delay }: Payout) =>
  status === "queued" || (status === "sent" && delay === "displaced");

function purposeOf({ purpose, account_id, created_at }: Payout) {
  return (
    <>
      {account_id ? <a href={hrefOf(["accounts", account_id])}>{PURPOSES[purpose]}</a> : PURPOSES[purpose]}
      <small class="unbroken">{moment(created_at)}</small>
    </>
  );
}

export function Payouts({ onChanged }: { onChanged(): void }) {
  const { api } = useSession();
  const [status, setStatus] = useState<Payout["status"] | "">("");
  const list = usePaged(
    (cursor, signal) =>
      api("GET /admin/payouts", { query: { cursor, limit: PAGE_SIZE, status: status || undefined }, signal }),
    [status],
  );
  useRefreshInView(list, REFRESH_MS);
  const [opened, open] = useState<Payout | null>(null);
  const cancel = ({ id }: Payout) =>
    api("POST /admin/payouts/{id}/cancel", { params: { id } }).then(onChanged).finally(list.reload);
  const canceller = (payout: Payout) =>
    canCancel(payout) && (
      <RowActions
        name={`${exactUsd(payout.amount_usd)} to ${shortened(payout.wallet)}`}
        of={{ Cancel: () => open(payout) }}
      />
    );
  const filter = (
    <select aria-label="State" onChange={(event) => setStatus(event.currentTarget.value as Payout["status"])}>
      <Options of={FILTERS} chosen={status} />
    </select>
  );
  return (
    <Section title="Payouts" actions={filter}>
      <Loaded from={list}>
        {(rows) => (
          <Table
            label="Payouts"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title={status ? "No payout is in that state" : "No payouts yet"}>
                Withdrawals, refunds to wallets and what providers have earned are listed here.
              </Empty>
            }
            columns={[
              { title: "For", cell: purposeOf },
              { title: "To", cell: ({ wallet }) => <Hex of={wallet} /> },
              { title: "State", cell: (payout) => <PayoutState of={payout} remedies={REMEDIES} /> },
              { title: "Transaction", cell: ({ transaction }) => <Transaction hash={transaction} /> },
              { title: "Amount", kind: "number", cell: ({ amount_usd }) => exactUsd(amount_usd) },
              { title: "Actions", kind: "actions", cell: canceller },
            ]}
          />
        )}
      </Loaded>
      <Pager of={list} />
      {opened && (
        <Confirm
          title="Give up this payout?"
          action="Give it up"
          onConfirm={() => cancel(opened)}
          onClose={() => open(null)}
        >
          {exactUsd(opened.amount_usd)} is not sent to <code>{opened.wallet}</code>, and{" "}
          {opened.account_id ? "goes back to its account's balance" : "is owed to its payee again"}.
          {opened.delay === "displaced" && (
            <strong>
              {" "}
              First make sure in a block explorer that <code>{opened.transaction}</code> is not on the chain,
              or it is paid twice.
            </strong>
          )}
        </Confirm>
      )}
    </Section>
  );
}
