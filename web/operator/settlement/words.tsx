import type { ItemOf } from "../../api/client.ts";

export type Payee = ItemOf<"GET /admin/settlement/payees">;
export type Invoice = ItemOf<"GET /admin/settlement/invoices">;

export const EVERY: Record<Payee["every"], string> = {
  hour: "Hourly",
  day: "Daily",
  week: "Weekly",
  month: "Monthly",
};

export const DELAYS: Record<NonNullable<Payee["delay"] | Invoice["delay"]>, string> = {
  payout_open: "Waits for its last payout",
  below_minimum: "Below the least payout",
  treasury_short: "The treasury has too little to spare",
  sanctioned: "Its wallet is sanctioned",
  no_sanctions_list: "Waits for a sanctions list",
  restored: "Held since a restore",
  no_key: "The treasury's key is not set",
  fee_above_cap: "Gas costs more than the cap",
  no_gas: "The treasury has no gas",
  would_fail: "The transfer would fail",
  displaced: "Its transaction was displaced",
};

export function nameOf({ kind, name }: Payee | Invoice) {
  return (
    <>
      {name}
      <small>{kind === "provider" ? "Provider" : "Royalty"}</small>
    </>
  );
}
