import { useEffect, useState } from "preact/hooks";
import { sumPico } from "../../../core/money/pico.ts";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { exactUsd, moment, picoOf } from "../../ui/format.ts";
import { Loaded, messageOf, Pager, usePaged, useRefreshInView } from "../../ui/load.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { isSameHex } from "../../wallet/chain.ts";
import { Hex, Transaction } from "../../wallet/hex.tsx";
import type { Sent } from "./add.tsx";

type Deposit = ItemOf<"GET /api/v1/deposits">;

interface Followed extends Sent {
  /** The ids of the deposits that were listed before it was sent. */
  earlier: string[];
  hasArrived?: boolean;
}

const AWAITED_MS = 3000;
const IDLE_MS = 30_000;
const PAGE_SIZE = 10;

/** The list, which has the chain read for as long as a deposit is expected, on its way or pending. */
export function useDeposits(isExpected: boolean) {
  const { api } = useSession();
  const [sent, setSent] = useState<Followed | null>(null);
  const [trouble, setTrouble] = useState<string | null>(null);
  const list = usePaged<Deposit>(async (cursor, signal) => {
    // What is known already is worth listing while the chain's node is down.
    const failure = isAwaited
      ? await api("POST /api/v1/deposits/check", { signal }).then(() => null, messageOf)
      : null;
    if (!signal.aborted) setTrouble(failure);
    return api("GET /api/v1/deposits", { query: { cursor, limit: PAGE_SIZE }, signal });
  });
  const rows = list.value ?? [];
  const isAwaited: boolean =
    isExpected ||
    (sent !== null && !sent.hasArrived) ||
    rows.some(({ kind, status }) => kind === "deposit" && status === "pending");
  useRefreshInView(list, isAwaited ? AWAITED_MS : IDLE_MS);

  // A wallet that speeds a transaction up gives it another hash.
  const isIt = ({ id, transaction, wallet, amount_usd }: Deposit) =>
    sent !== null &&
    (isSameHex(transaction, sent.transaction) ||
      (!sent.earlier.includes(id) && isSameHex(wallet, sent.wallet) && picoOf(amount_usd) === sent.pico));
  const hasArrived = rows.some(isIt);
  useEffect(() => void (hasArrived && setSent((sent) => sent && { ...sent, hasArrived })), [hasArrived]);

  const expect = (next: Sent | null) => setSent(next && { ...next, earlier: rows.map(({ id }) => id) });
  return { list, sent, trouble, expect };
}

export function OnItsWay({ sent, onDismiss }: { sent: Followed; onDismiss(): void }) {
  return (
    <>
      <p class={`note ${sent.hasArrived ? "good" : "info"}`} role="status">
        {exactUsd(sent.pico)}{" "}
        {sent.hasArrived
          ? "was sent, and is listed under Deposits."
          : "is on its way. You can leave this page. If the wallet says that it failed, nothing was paid."}
      </p>
      <div class="row">
        <Transaction hash={sent.transaction} />
        <button type="button" onClick={onDismiss}>
          Send more
        </button>
      </div>
    </>
  );
}

function State({ of: { status, credited_usd } }: { of: Deposit }) {
  const credited = picoOf(credited_usd) > 0n && exactUsd(credited_usd);
  if (status === "final") return <Badge tone="good">Final</Badge>;
  if (status === "pending")
    return (
      <>
        <Badge tone="warn">Pending</Badge>
        <small>{credited ? `${credited} credited early` : "Credited once it is final"}</small>
      </>
    );
  return (
    <>
      <Badge tone="bad">Reversed</Badge>
      <small>No longer on the chain. {credited ? `${credited} is still owed.` : "Nothing is owed."}</small>
    </>
  );
}

const COLUMNS: Column<Deposit>[] = [
  {
    title: "Seen",
    cell: ({ created_at, kind }) => (
      <>
        {moment(created_at)}
        {kind === "payment" && <small>Payment for a call, by x402</small>}
      </>
    ),
  },
  { title: "From", cell: ({ wallet }) => <Hex of={wallet} /> },
  { title: "State", cell: (deposit) => <State of={deposit} /> },
  { title: "Transaction", cell: ({ transaction }) => <Transaction hash={transaction} /> },
  { title: "Amount", kind: "number", cell: ({ amount_usd }) => exactUsd(amount_usd) },
];

export function Deposits({ list, trouble }: ReturnType<typeof useDeposits>) {
  const reversed = list.value?.filter(({ status }) => status === "reversed") ?? [];
  const owedPico = sumPico(reversed.map(({ credited_usd }) => picoOf(credited_usd)));
  return (
    <Section title="Deposits">
      {trouble && (
        <p class="note warn">The chain could not be read just now, so this list may be behind. {trouble}</p>
      )}
      {owedPico > 0n && (
        <p class="note bad">
          {exactUsd(owedPico)} is owed for the reversed transfers below: their credit was spent before the
          chain dropped them. It is taken from the next money that comes in, unless they return to the chain.
        </p>
      )}
      <Loaded from={list}>
        {(rows) => (
          <Table
            label="Deposits"
            rows={rows}
            keyOf={({ id }) => id}
            columns={COLUMNS}
            empty={<Empty title="No deposits yet">Each is listed here once it is in a block.</Empty>}
          />
        )}
      </Loaded>
      <Pager of={list} />
    </Section>
  );
}
