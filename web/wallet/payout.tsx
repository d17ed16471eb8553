import type { ItemOf } from "../api/client.ts";
import { Badge, type Tone } from "../ui/bits.tsx";

export type Payout = ItemOf<"GET /api/v1/withdrawals">;
export type Delay = NonNullable<Payout["delay"]>;

export const PURPOSES: Record<Payout["purpose"], string> = {
  withdrawal: "Withdrawal",
  refund: "Refunds",
  provider: "A provider's earnings",
  royalty: "Royalties",
};

export const STATES: Record<Payout["status"], { title: string; tone: Tone; means?: string }> = {
  funding: { title: "Ordered", tone: "info", means: "It is being taken out of the balance." },
  refused: { title: "Refused", tone: "plain", means: "The balance was spent first. Nothing was taken." },
  queued: { title: "Waiting", tone: "warn", means: "It has not been sent yet." },
  sent: { title: "Sent", tone: "info", means: "It is not final on the chain yet." },
  paid: { title: "Paid", tone: "good" },
  failed: { title: "Failed", tone: "bad", means: "Its transaction moved nothing." },
  cancelled: { title: "Cancelled", tone: "plain", means: "The operator gave it up." },
};

const DELAYS: Record<Delay, string> = {
  sanctioned: "The wallet is on OFAC's sanctions list, so it cannot be paid.",
  no_sanctions_list: "The gateway has no sanctions list to check the wallet against yet.",
  restored: "The gateway was restored from a backup, and its operator is checking what has been paid.",
  no_key: "The gateway has no key to send it with.",
  fee_above_cap: "The network's fee is above the gateway's limit. It goes when that falls.",
  no_gas: "The treasury cannot pay the network's fee.",
  would_fail: "The token would refuse the transfer now.",
  displaced: "Another transaction took its place. The operator must look into it.",
};

export const isOpen = ({ status }: Payout) => ["funding", "queued", "sent"].includes(status);

/** `remedies` are for the operator, who can end a delay. */
export function PayoutState({ of, remedies }: { of: Payout; remedies?: Partial<Record<Delay, string>> }) {
  const { status, delay, account_id } = of;
  const { title, tone, means } = STATES[status];
  const isUnpaid = status === "failed" || status === "cancelled";
  const sequel =
    isUnpaid && (account_id ? "The amount is back in the balance." : "The amount is owed again.");
  const said = delay ? [DELAYS[delay], remedies?.[delay]] : [means, sequel];
  return (
    <>
      <Badge tone={delay ? "warn" : tone}>{delay ? "Delayed" : title}</Badge>
      <small>{said.filter(Boolean).join(" ")}</small>
    </>
  );
}
