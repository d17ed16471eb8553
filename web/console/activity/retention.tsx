import { dayName } from "../../ui/days.ts";

/** Says so if the days since `from` reach back further than the gateway keeps calls. */
export function RetentionNote({ keptFrom, from = "" }: { keptFrom?: string | null; from?: string }) {
  if (!keptFrom || keptFrom <= from) return null;
  return (
    <p class="note plain">
      This gateway keeps no records of calls before {dayName(keptFrom)}. Statements still have their charges.
    </p>
  );
}
