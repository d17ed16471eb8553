import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { type Column, Table } from "../../ui/table.tsx";

const AT_A_TIME = 100;
const SEARCH_FROM = 10;

interface SearchedTableProps<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  keyOf(row: Row): string;
  empty: ComponentChildren;
}

/** Keys or agents, found by name or label, and shown some at a time. */
export function SearchedTable<Row extends { name: string; label: string }>(props: SearchedTableProps<Row>) {
  const { rows, ...table } = props;
  const [search, setSearch] = useState("");
  const [shown, setShown] = useState(AT_A_TIME);
  const found = rows.filter(({ name, label }) =>
    `${name} ${label}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <>
      {(rows.length >= SEARCH_FROM || search !== "") && (
        <input
          type="search"
          aria-label={`Search ${table.label.toLowerCase()}`}
          placeholder="Search by name, or the last four characters"
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      <Table {...table} rows={found.slice(0, shown)} />
      {found.length > shown && (
        <button type="button" onClick={() => setShown(shown + AT_A_TIME)}>
          Show more
        </button>
      )}
    </>
  );
}
