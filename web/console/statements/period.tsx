import { monthName, monthsBackTo, shiftedMonth, thisMonth, today } from "../../ui/days.ts";
import { Field } from "../../ui/form.tsx";

const EARLIER_MONTHS = 24;

/** The month that an address names, if it has begun. */
export function monthIn(text: string | null | undefined): string {
  return text && /^2\d{3}-(0[1-9]|1[0-2])$/.test(text) && text <= thisMonth() ? text : thisMonth();
}

/** A select, since Firefox and Safari have no field for a month. It goes back two years from the one chosen. */
export function MonthField({ month, onChange }: { month: string; onChange(month: string): void }) {
  const months = monthsBackTo(shiftedMonth(month, -EARLIER_MONTHS));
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
