import { useState } from "preact/hooks";
import { Section } from "../../ui/bits.tsx";
import { compact, count, usd } from "../../ui/format.ts";
import { type Column, Table } from "../../ui/table.tsx";
import type { Insights } from "./series.ts";

const AT_FIRST = 6;

/** `href` is null for the row that sums the rest. */
type Row = Insights["total"] & { name: string; href: string | null };

export function Ranking({ of, rows }: { of: "Model" | "Key"; rows: Row[] }) {
  const [isWhole, setWhole] = useState(false);
  const columns: Column<Row>[] = [
    { title: of, cell: ({ name, href }) => (href ? <a href={href}>{name}</a> : name) },
    { title: "Calls", kind: "number", cell: (row) => count(row.calls) },
    { title: "Tokens", kind: "number", cell: (row) => compact(row.prompt_tokens + row.completion_tokens) },
    { title: "Spend", kind: "number", cell: (row) => usd(BigInt(row.cost_pico)) },
  ];
  const toggle = rows.length > AT_FIRST && (
    <button type="button" class="quiet" onClick={() => setWhole(!isWhole)}>
      {isWhole ? "Show fewer" : "Show all"}
    </button>
  );
  return (
    <Section title={`${of}s`} actions={toggle}>
      <Table
        label={`Spend by ${of.toLowerCase()}`}
        rows={isWhole ? rows : rows.slice(0, AT_FIRST)}
        columns={columns}
        keyOf={({ href }) => href ?? ""}
      />
    </Section>
  );
}
