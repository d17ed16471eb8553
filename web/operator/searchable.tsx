import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Field } from "../ui/form.tsx";
import { count } from "../ui/format.ts";
import { finderOf } from "../ui/search.ts";

const SHOWN = 50;

interface SearchableProps<Row> {
  label: string;
  rows: Row[];
  textOf(row: Row): string;
  children(rows: Row[]): ComponentChildren;
}

/** A provider can have thousands of offers. A long list gets a search, and shows the first that match. */
export function Searchable<Row>({ label, rows, textOf, children }: SearchableProps<Row>) {
  const [typed, setTyped] = useState("");
  if (rows.length <= SHOWN) return <>{children(rows)}</>;
  const find = finderOf(typed);
  const found = rows.filter((row) => find(textOf(row)) >= 0);
  const hint = `${count(found.length)} of ${count(rows.length)} match${found.length > SHOWN ? `, and the first ${SHOWN} are shown` : ""}.`;
  return (
    <>
      <Field label={label} hint={hint}>
        <input type="search" value={typed} onInput={(event) => setTyped(event.currentTarget.value)} />
      </Field>
      {found.length > 0 && children(found.slice(0, SHOWN))}
    </>
  );
}
