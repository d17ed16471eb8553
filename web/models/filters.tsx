import { LANES } from "../../core/lanes/lanes.ts";
import { Field } from "../ui/form.tsx";
import { go, hrefOf } from "../ui/router.ts";
import { ABILITIES, type Model, ORDERS } from "./filter.ts";

type Options = [value: string, title: string][];

const titled = (table: Record<string, { title: string }>): Options =>
  Object.entries(table).map(([value, { title }]) => [value, title]);
const plain = (values: readonly string[]): Options => values.map((value) => [value, value]);
const ANY: Options = [["", "Any"]];

const CONTEXTS: Options = [
  ["32000", "32K or more"],
  ["128000", "128K or more"],
  ["1000000", "1M or more"],
];
const PRICES: Options = [
  ["0", "Free"],
  ["0.5", "Up to $0.50"],
  ["2", "Up to $2"],
  ["10", "Up to $10"],
];

/** They live in the address, so that a link keeps them. */
export function Filters({ all, query }: { all: Model[]; query: URLSearchParams }) {
  const set = (name: string, value: string) =>
    go(hrefOf([], { ...Object.fromEntries(query), [name]: value }), { replace: true });
  const select = (label: string, name: string, options: Options) => (
    <Field label={label}>
      <select
        value={query.get(name) ?? options[0]?.[0]}
        onChange={(event) => set(name, event.currentTarget.value)}
      >
        {options.map(([value, title]) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
      </select>
    </Field>
  );
  const providers = [...new Set(all.flatMap(({ providers }) => providers.map(({ id }) => id)))].sort();

  return (
    <search class="fields models-filters">
      <Field label="Search">
        <input
          type="search"
          placeholder="A name, an id or a word"
          value={query.get("q") ?? ""}
          onInput={(event) => set("q", event.currentTarget.value)}
        />
      </Field>
      {select("Provider", "provider", [...ANY, ...plain(providers)])}
      {select("Lane", "lane", [...ANY, ...plain(LANES)])}
      {select("Can do", "can", [...ANY, ...titled(ABILITIES)])}
      {select("Context", "context", [...ANY, ...CONTEXTS])}
      {select("Input price", "price", [...ANY, ...PRICES])}
      {select("Order", "order", titled(ORDERS))}
    </search>
  );
}
