import { useEffect, useId, useRef } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { daysAgo } from "../../ui/days.ts";
import { Suggestions } from "../../ui/fields.tsx";
import { Field } from "../../ui/form.tsx";
import { useLoad } from "../../ui/load.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import { type Filters, keyName, OUTCOMES } from "./calls.ts";
import { RetentionNote } from "./retention.tsx";

/** The choices are whatever was used in this many days. */
const CHOICE_DAYS = 360;
const LANES = { public: "Public", attested: "Attested", unlinkable: "Unlinkable" };

type Option = [value: string, title: string];

function named(values: (string | null)[] = []): Option[] {
  return values
    .flatMap((value) => value ?? [])
    .sort()
    .map((value) => [value, value]);
}

export function FilterBar({ filters }: { filters: Filters }) {
  const { api, may } = useSession();
  const from = daysAgo(CHOICE_DAYS);
  const used = useLoad((signal) => api("GET /api/v1/insights", { query: { from }, signal })).value?.data;
  const keys = used?.by_key.flatMap((row): Option[] => (row.key_hash ? [[row.key_hash, keyName(row)]] : []));
  const teams = useLoad(async (signal) =>
    may("read_account") ? (await api("GET /api/v1/teams", { signal })).data : [],
  ).value;
  const projects = useLoad(async (signal) =>
    may("read_account") ? (await api("GET /api/v1/projects", { signal })).data.map(({ name }) => name) : [],
  ).value;
  const bind = (name: keyof Filters) => ({
    value: filters[name] ?? "",
    onChange: (value: string) => go(hrefOf(["activity"], { ...filters, [name]: value }), { replace: true }),
  });
  return (
    <>
      <search class="fields activity-filters" aria-label="Filters">
        <DayField label="From (UTC)" {...bind("from")} />
        <DayField label="To (UTC)" {...bind("to")} />
        <Pick label="Model" options={named(used?.by_model.map(({ model }) => model))} {...bind("model")} />
        <Pick
          label="Provider"
          options={named(used?.by_provider.map(({ provider }) => provider))}
          {...bind("provider")}
        />
        {may("read_account") && <Pick label="Key" options={keys ?? []} {...bind("key")} />}
        {(teams?.length || filters.team) && (
          <Pick label="Team" options={(teams ?? []).map(({ id, name }) => [id, name])} {...bind("team")} />
        )}
        <NameField label="Project" among={projects ?? []} {...bind("project")} />
        <Pick label="Lane" options={Object.entries(LANES)} {...bind("lane")} />
        <Pick
          label="Outcome"
          options={Object.entries(OUTCOMES).map(([name, { title }]) => [name, title])}
          {...bind("outcome")}
        />
      </search>
      <RetentionNote keptFrom={used?.kept_from} from={filters.from} />
    </>
  );
}

interface Bound {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** A value that came in the address is a choice too, whether or not it was ever used. */
function Pick({ label, value, onChange, options }: Bound & { options: Option[] }) {
  const isListed = value === "" || options.some(([listed]) => listed === value);
  return (
    <Field label={label}>
      <select value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        <option value="">All</option>
        {[...options, ...(isListed ? [] : named([value]))].map(([value, title]) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
      </select>
    </Field>
  );
}

/** Typed, since only projects with a budget or a charge this month are listed, and not to every key. */
function NameField({ label, value, onChange, among }: Bound & { among: string[] }) {
  const list = useId();
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current) input.current.value = value;
  }, [value]);
  return (
    <>
      <Field label={label}>
        <input
          ref={input}
          list={list}
          placeholder="All"
          autocomplete="off"
          onChange={({ currentTarget }) => onChange(currentTarget.value.trim())}
        />
      </Field>
      <Suggestions id={list} among={among} />
    </>
  );
}

/** A browser reports a change at each digit, so the field keeps a half-typed day to itself. */
function DayField({ label, value, onChange }: Bound) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (input.current && input.current.value !== value) input.current.value = value;
  }, [value]);
  return (
    <Field label={label}>
      <input
        ref={input}
        type="date"
        min="2000-01-01"
        max="2999-12-31"
        onChange={({ currentTarget }) => currentTarget.validity.valid && onChange(currentTarget.value)}
      />
    </Field>
  );
}
