import { useState } from "preact/hooks";
import { Field } from "../ui/form.tsx";

const groups = [...document.querySelectorAll<HTMLElement>("[data-group]")];
const rows = [...document.querySelectorAll<HTMLElement>("[data-item]")].map((row) => {
  const heading = row.closest("[data-group]")?.querySelector("h2, h3")?.textContent;
  return { row, text: `${heading} ${row.textContent}`.toLowerCase() };
});

/** Hides the rows that lack one of the words, and the tables that are left empty. Gives the number shown. */
function filter(typed: string): number {
  const words = typed
    .toLowerCase()
    .split(/[\s.]+/)
    .filter(Boolean);
  for (const { row, text } of rows) row.hidden = !words.every((word) => text.includes(word));
  for (const group of groups)
    group.hidden = words.length > 0 && !group.querySelector("[data-item]:not([hidden])");
  return rows.filter(({ row }) => !row.hidden).length;
}

export function Search() {
  const [shown, setShown] = useState(rows.length);
  return (
    <search>
      <Field label="Search the tables">
        <input
          type="search"
          placeholder="hash, address, generations"
          onInput={(event) => setShown(filter(event.currentTarget.value))}
        />
      </Field>
      <output class="faint small">
        {shown} of {rows.length} rows
      </output>
    </search>
  );
}
