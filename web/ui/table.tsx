import type { ComponentChildren } from "preact";
import { ActionButton } from "./form.tsx";

export interface Column<Row> {
  title: string;
  cell(row: Row): ComponentChildren;
  /** `actions` has a title only for screen readers. */
  kind?: "number" | "actions";
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  keyOf(row: Row): string | number;
  /** Shown in place of a table with no rows. */
  empty?: ComponentChildren;
}

/** The first column names the row. On a phone each row is a card. */
export function Table<Row>({ label, rows, columns, keyOf, empty }: TableProps<Row>) {
  if (rows.length === 0 && empty) return <>{empty}</>;
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind }, index) => (
              <th key={index} scope="col" class={kind}>
                {kind === "actions" ? <span class="unseen">{title}</span> : title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, cell, kind }, index) =>
                index === 0 ? (
                  <th key={index} scope="row">
                    {cell(row)}
                  </th>
                ) : (
                  <td key={index} class={kind} data-label={title}>
                    <div>{cell(row)}</div>
                  </td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A row's buttons, by their words. `name` tells a screen reader which row. One that is false is left out. */
export function RowActions({ name, of }: { name: string; of: Record<string, (() => unknown) | false> }) {
  // By place, so that Disable keeps the focus when it turns into Enable.
  return Object.entries(of).map(
    ([verb, act], place) =>
      act && (
        <ActionButton key={place} class="quiet" label={`${verb} ${name}`} onClick={act}>
          {verb}
        </ActionButton>
      ),
  );
}
