import type { DataOf } from "../../api/client.ts";
import { dayName, daysOf, monthName, utcTime } from "../../ui/days.ts";
import { alignedUsd, count } from "../../ui/format.ts";
import { useKeyNames } from "../keys/key.ts";

export type Saved = DataOf<"GET /api/v1/statements/{month}">;
type Statement = Saved["statement"];

interface Line {
  name: string;
  count?: number;
  amount_pico: string;
  /** It is counted in the line above, and is not to be added again. */
  isPart?: boolean;
}

type Parts = Partial<Record<keyof NonNullable<Statement["of_which"]>, string>>;

const OF_CREDITS: Parts = { deposit: "deposits", payment: "payments for calls, by x402", refund: "refunds" };
const OF_ADJUSTMENTS: Parts = { withdrawal: "withdrawals", gas: "gas", reversal: "reversals" };

/** The statement as it is printed. `isSound` is undefined until it has been checked. */
export function Paper({ saved: { statement, business }, isSound }: { saved: Saved; isSound?: boolean }) {
  const nameOfKey = useKeyNames();
  const { month, charges, by_day, by_model, by_key } = statement;
  const movements = movementsOf(statement);
  const dollars = alignedUsd(
    [...movements, ...by_day, ...by_model, ...by_key].map(({ amount_pico }) => amount_pico),
  );
  const breakdown = (title: string, rows: Statement["by_day"], nameOf: (name: string) => string) => (
    <Sums
      title={title}
      counts="Calls"
      lines={rows.map((row) => ({ ...row, name: row.name === null ? "Not itemised" : nameOf(row.name) }))}
      total={{ name: "Total", ...charges }}
      dollars={dollars}
    />
  );
  return (
    <article class="card statements-paper statements-width" aria-label={`Statement for ${monthName(month)}`}>
      <header>
        <div>
          <p class="label">Statement</p>
          <h2>{monthName(month)}</h2>
        </div>
        <div class="statements-issuer">
          <strong>Waybill</strong>
          <span class="faint">{location.host}</span>
        </div>
      </header>
      {isSound === false && <p class="note bad">This statement failed its check. Do not rely on it.</p>}
      <Parties statement={statement} business={business} />
      <Sums
        title="Balance"
        counts="Entries"
        lines={movements}
        total={{
          name: statement.final ? "Closing balance" : "Balance so far",
          amount_pico: statement.closing_pico,
        }}
        dollars={dollars}
      />
      {charges.count === 0 ? (
        <p class="faint">No calls were charged in this period.</p>
      ) : (
        <>
          {breakdown("Charges by model", by_model, String)}
          {breakdown("Charges by key", by_key, nameOfKey)}
          {breakdown(
            "Charges by day",
            by_day.toSorted((a, b) => `${a.name}`.localeCompare(`${b.name}`)),
            dayName,
          )}
        </>
      )}
      <footer>
        <small>
          Amounts are exact US dollars, paid from a prepaid balance. The gateway signed these figures, but not
          the business details or the keys' names. Its signed copy can be checked at {location.host}/verify.
        </small>
      </footer>
    </article>
  );
}

function movementsOf(statement: Statement): Line[] {
  const { opening_pico, credits, adjustments, charges, token_purchases, of_which } = statement;
  const parts = (names: Parts) =>
    Object.entries(names).flatMap(([kind, name]) => {
      const tally = of_which?.[kind as keyof Parts];
      return tally ? { name: `of which ${name}`, ...tally, isPart: true } : [];
    });
  const spent = (tally: Statement["charges"]) => ({ ...tally, amount_pico: `${-BigInt(tally.amount_pico)}` });
  return [
    { name: "Opening balance", amount_pico: opening_pico },
    { name: "Credits", ...credits },
    ...parts(OF_CREDITS),
    { name: "Adjustments", ...adjustments },
    ...parts(OF_ADJUSTMENTS),
    { name: "Charges for calls", ...spent(charges) },
    ...(token_purchases ? [{ name: "Blind tokens bought", ...spent(token_purchases) }] : []),
  ];
}

function Parties({ statement, business }: Pick<Saved, "statement" | "business">) {
  const { from, to } = daysOf(statement.month);
  return (
    <div class="statements-parties">
      {business && (
        <div class="statements-addressee">
          <p class="label">Made out to</p>
          {business.name && <strong>{business.name}</strong>}
          {business.address && <p>{business.address}</p>}
          {business.tax_id && <p>Tax id: {business.tax_id}</p>}
          {business.reference && <p>Reference: {business.reference}</p>}
        </div>
      )}
      <dl>
        <dt>Account</dt>
        <dd>
          <code>{statement.account_id}</code>
        </dd>
        <dt>Period</dt>
        <dd>
          {dayName(from)} to {dayName(to)}
        </dd>
        <dt>As of</dt>
        <dd>{utcTime(statement.as_of)}</dd>
        <dt>State</dt>
        <dd>{statement.final ? "Final" : "Not final: the month is still running"}</dd>
      </dl>
    </div>
  );
}

function Sums(props: {
  title: string;
  counts: string;
  lines: Line[];
  total: Line;
  dollars(pico: string): string;
}) {
  const row = (line: Line, index: number) => (
    <tr key={index} class={line.isPart ? "statements-part" : undefined}>
      <th scope="row">{line.name}</th>
      <td>{line.count !== undefined && count(line.count)}</td>
      <td>{props.dollars(line.amount_pico)}</td>
    </tr>
  );
  return (
    <table aria-label={props.title}>
      <thead>
        <tr>
          <th scope="col">{props.title}</th>
          <th scope="col">{props.counts}</th>
          <th scope="col">Amount</th>
        </tr>
      </thead>
      {/* Not a tfoot, which a printer repeats on every page. */}
      <tbody>{[...props.lines, props.total].map(row)}</tbody>
    </table>
  );
}
