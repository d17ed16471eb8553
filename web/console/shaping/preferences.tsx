import type { BodyOf } from "../../api/client.ts";
import { Check, listOf, Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";

type Preferences = NonNullable<BodyOf<"PUT /api/v1/keys/{hash}/routing">["provider"]>;

const SORTS = { "": "Balanced", price: "Cheapest", throughput: "Fastest", latency: "Soonest to start" };
const LISTS = { order: "Try first", only: "Only", ignore: "Never" } as const;

export const CODE_INPUT = { autocomplete: "off", spellcheck: false } as const;

const sortOf = ({ sort }: Preferences) => (typeof sort === "string" ? sort : sort?.by) ?? "";

/** What the form has no field for, such as a disclosure ceiling, stays as it was. */
export function readPreferences(fields: FormData, before: Preferences = {}): Preferences | undefined {
  const by = textOf(fields, "sort") as keyof typeof SORTS;
  const read: Preferences = {
    ...before,
    sort: by === sortOf(before) ? before.sort : by || null,
    lane: fields.has("lane") ? "attested" : null,
    zdr: fields.has("zdr") || null,
    data_collection: fields.has("data_collection") ? "deny" : null,
    order: listOf(fields, "order"),
    only: listOf(fields, "only"),
    ignore: listOf(fields, "ignore"),
  };
  const set = Object.entries(read).filter(([, value]) => value !== null && value !== undefined);
  return set.length > 0 ? Object.fromEntries(set) : undefined;
}

export function PreferenceFields({ of = {} }: { of?: Preferences }) {
  return (
    <>
      <div class="fields">
        <Field label="Choice of provider">
          <select name="sort">
            <Options of={SORTS} chosen={sortOf(of)} />
          </select>
        </Field>
        {Object.entries(LISTS).map(([name, label]) => (
          <Field key={name} label={label}>
            <input
              name={name}
              placeholder="Provider ids"
              defaultValue={of[name as keyof typeof LISTS]?.join(", ")}
              {...CODE_INPUT}
            />
          </Field>
        ))}
      </div>
      <fieldset class="shaping-checks">
        <legend>Privacy, which no request can lower</legend>
        <Check name="lane" isOn={of.lane === "attested"}>
          Attested enclaves only
        </Check>
        <Check name="zdr" isOn={of.zdr === true}>
          No retention
        </Check>
        <Check name="data_collection" isOn={of.data_collection === "deny"}>
          No data collection
        </Check>
      </fieldset>
    </>
  );
}

export function preferencesInWords(of: Preferences = {}): string {
  const { lane, zdr, data_collection, sort: _, order, only, ignore, ...others } = of;
  const phrases = [
    lane === "attested" && "attested enclaves only",
    zdr && "no retention",
    data_collection === "deny" && "no data collection",
    sortOf(of) && SORTS[sortOf(of)].toLowerCase(),
    order?.length && `first ${order.join(", ")}`,
    only?.length && `only ${only.join(", ")}`,
    ignore?.length && `never ${ignore.join(", ")}`,
    ...Object.entries(others).map(([name, value]) => `${name} ${JSON.stringify(value)}`),
  ];
  return phrases.filter(Boolean).join(" · ");
}
