import { useEffect, useRef, useState } from "preact/hooks";
import { formatUsd } from "../../../core/money/pico.ts";
import { ApiError, type ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Facts, Section } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import { exactUsd, moment, picoOf, shortened } from "../../ui/format.ts";
import { Loaded, Pager, usePaged, useRefreshInView } from "../../ui/load.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { type Chain, networkName } from "../../wallet/chain.ts";
import { Hex, Transaction } from "../../wallet/hex.tsx";
import { isOpen, type Payout, PayoutState, PURPOSES } from "../../wallet/payout.tsx";
import { typedAmount } from "./amount.ts";

type Room = ItemOf<"GET /api/v1/withdrawals/available">;

const OPEN_MS = 5000;
const IDLE_MS = 30_000;
const PAGE_SIZE = 10;

const COLUMNS: Column<Payout>[] = [
  {
    title: "Ordered",
    cell: ({ created_at, purpose }) => (
      <>
        {moment(created_at)}
        {purpose !== "withdrawal" && <small>{PURPOSES[purpose]}</small>}
      </>
    ),
  },
  { title: "To", cell: ({ wallet }) => <Hex of={wallet} /> },
  { title: "State", cell: (payout) => <PayoutState of={payout} /> },
  { title: "Transaction", cell: ({ transaction }) => <Transaction hash={transaction} /> },
  { title: "Amount", kind: "number", cell: ({ amount_usd }) => exactUsd(amount_usd) },
];

export function Withdrawals({ chain, rooms, onMoved }: { chain: Chain; rooms: Room[]; onMoved(): void }) {
  const { api, may } = useSession();
  const list = usePaged((cursor, signal) =>
    api("GET /api/v1/withdrawals", { query: { cursor, limit: PAGE_SIZE }, signal }),
  );
  useRefreshInView(list, list.value?.some(isOpen) ? OPEN_MS : IDLE_MS);
  useEffect(onMoved, [JSON.stringify(list.value)]);
  const [opened, open] = useState<Room | null>(null);
  const least = chain.min_withdrawal_usd;
  function action(room: Room) {
    if (least === null || !may("manage_account") || picoOf(room.available_usd) === 0n) return null;
    if (picoOf(room.available_usd) < picoOf(least)) return <small>The least is {exactUsd(least)}</small>;
    return (
      <ActionButton class="quiet" label={`Withdraw to ${shortened(room.address)}`} onClick={() => open(room)}>
        Withdraw
      </ActionButton>
    );
  }
  return (
    <Section title="Withdrawals">
      <p class="faint small">
        Unspent credit goes back only to a wallet that paid it in, once that deposit is final.{" "}
        {least === null && "This gateway sends no money by itself, so ask its operator. "}
        {rooms.length > 1 &&
          "The wallets share one balance, so withdrawing to one can leave less for another."}
      </p>
      {rooms.length > 0 && (
        <Table
          label="Available to withdraw"
          rows={rooms}
          keyOf={({ address }) => address}
          columns={[
            { title: "Wallet", cell: ({ address }) => <code>{address}</code> },
            { title: "Available", kind: "number", cell: ({ available_usd }) => exactUsd(available_usd) },
            { title: "Actions", kind: "actions", cell: action },
          ]}
        />
      )}
      <Loaded from={list}>
        {(rows) => (
          <Table
            label="Withdrawals"
            rows={rows}
            keyOf={({ id }) => id}
            columns={COLUMNS}
            empty={<Empty title="No withdrawals yet" />}
          />
        )}
      </Loaded>
      <Pager of={list} />
      {opened && least !== null && (
        <Withdraw
          chain={chain}
          room={opened}
          least={least}
          onTried={list.reload}
          onClose={() => open(null)}
        />
      )}
    </Section>
  );
}

function Withdraw(props: { chain: Chain; room: Room; least: string; onTried(): void; onClose(): void }) {
  const { chain, room, least, onTried, onClose } = props;
  const { api } = useSession();
  // One for the dialog, so that to press again after a lost answer cannot pay twice, even for another amount.
  const reference = useRef(crypto.randomUUID());
  async function withdraw(fields: FormData) {
    const pico = typedAmount(textOf(fields, "amount"));
    if (pico < picoOf(least)) throw new Error(`The least that can be withdrawn is ${exactUsd(least)}.`);
    const body = { address: room.address, amount_usd: formatUsd(pico), reference: reference.current };
    await api("POST /api/v1/withdrawals", { body }).catch(explain).finally(onTried);
    onClose();
  }
  function explain(error: unknown): never {
    if (!(error instanceof ApiError)) throw error;
    if (error.param === "reference")
      throw new Error(
        "Your earlier try went through, so this one was not made. Close this to see it listed.",
      );
    // Nothing was taken, and a refusal may have used the reference up.
    if (error.type === "insufficient_credit") reference.current = crypto.randomUUID();
    throw error;
  }
  return (
    <Dialog title="Withdraw" onClose={onClose}>
      <Form submit="Withdraw" onSubmit={withdraw} onCancel={onClose}>
        <Facts
          of={{ To: <code>{room.address}</code>, As: `${chain.token.name}, on ${networkName(chain)}` }}
        />
        <Field
          label="Amount, in dollars"
          hint={`From ${exactUsd(least)} to ${exactUsd(room.available_usd)}. The gateway pays the network's fee.`}
        >
          <input name="amount" required inputMode="decimal" />
        </Field>
      </Form>
    </Dialog>
  );
}
