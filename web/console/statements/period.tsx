import { Field } from "../../ui/form.tsx";

// core/statements/period.ts has the gateway's side of this, but would bring zod into the first script.

const EARLIER_MONTHS = 24;

export const today = () => new Date().toISOString().slice(0, 10);
export const thisMonth = () => today().slice(0, 7);

/** The month that an address names, if it has begun. */
export function monthIn(text: string | null | undefined): string {
  return text && /^2\d{3}-(0[1-9]|1[0-2])$/.test(text) && text <= thisMonth() ? text : thisMonth();
}

function shifted(month: string, by: number): Date {
  const first = new Date(`${month}-01`);
  first.setUTCMonth(first.getUTCMonth() + by);
  return first;
}

export function daysOf(month: string): { from: string; to: string } {
  return { from: `${month}-01`, to: new Date(shifted(month, 1).getTime() - 1).toISOString().slice(0, 10) };
}

export function monthName(month: string): string {
  return shifted(month, 0).toLocaleDateString("en-US", { month: "long", year: "numeric", timeZone: "UTC" });
}

export function dayName(day: string): string {
  return new Date(day).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" });
}

export function utcTime(time: string): string {
  return `${dayName(time)}, ${time.slice(11, 16)} UTC`;
}

/** A select, since Firefox and Safari have no field for a month. It goes back two years from the one chosen. */
export function MonthField({ month, onChange }: { month: string; onChange(month: string): void }) {
  const months: string[] = [];
  const earliest = shifted(month, -EARLIER_MONTHS);
  for (let back = 0; shifted(thisMonth(), -back) >= earliest; back++)
    months.push(shifted(thisMonth(), -back).toISOString().slice(0, 7));
  return (
    <Field label="Month">
      <select value={month} onChange={(event) => onChange(event.currentTarget.value)}>
        {months.map((each) => (
          <option key={each} value={each}>
            {monthName(each)}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function DayFields({ from, to }: { from: string; to: string }) {
  return (
    <>
      <Field label="First day" hint="In UTC.">
        <input name="from" type="date" required max={today()} defaultValue={from} />
      </Field>
      <Field label="Last day" hint="At most 31 days in all.">
        <input name="to" type="date" required defaultValue={to} />
      </Field>
    </>
  );
}
