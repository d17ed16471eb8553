// What a change to a JSON Schema breaks for a program that was written against the earlier one.
import { isDeepStrictEqual } from "node:util";

const LOWER = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/** Whether one of these is narrower than another cannot be told, so any change but a removal counts. */
const OPAQUE = [
  "pattern",
  "format",
  "multipleOf",
  "uniqueItems",
  "contentEncoding",
  "allOf",
  "prefixItems",
  "not",
];

const json = JSON.stringify;
const valuesOf = (schema) => ("const" in schema ? [schema.const] : schema.enum);
const namesOf = (forms) =>
  [...new Set(forms.map(({ type }) => type ?? "anything"))].join(" or ") || "nothing";
const holds = (wide, narrow) =>
  !wide.type || wide.type === narrow.type || (wide.type === "number" && narrow.type === "integer");

/** A schema as a list of alternatives, each of at most one type and one value. */
function formsOf(schema = true) {
  if (schema === true) return [{}];
  if (schema === false || isDeepStrictEqual(schema.not, {})) return [];
  const { anyOf, oneOf, default: _default, ...shared } = schema;
  if (anyOf ?? oneOf) return (anyOf ?? oneOf).flatMap(formsOf).map((form) => ({ ...shared, ...form }));
  if (Array.isArray(shared.type)) return shared.type.flatMap((type) => formsOf({ ...shared, type }));
  return valuesOf(shared)?.map((value) => ({ ...shared, const: value })) ?? [shared];
}

/** `side` is "request", which must take all that it took, or "reply", which must give all that it gave. */
export function schemaBreaks(before, after, side, at) {
  if (isDeepStrictEqual(before, after)) return [];
  const [old, now] = [formsOf(before), formsOf(after)];
  const typeChanged = `${at}: the type changed from ${namesOf(old)} to ${namesOf(now)}`;
  const breaks = old.flatMap((form) => {
    const heirs = now.filter((next) => holds(next, form) || (side === "reply" && holds(form, next)));
    if (heirs.length === 0) return [typeChanged];
    const outcomes = heirs.map((next) => formBreaks(form, next, side, at));
    // Of a union's members, the likeliest heir has the same tag, and then the fewest differences.
    const weights = outcomes.map((found, index) => found.length + (isSameTag(form, heirs[index]) ? 0 : 1e6));
    return outcomes.find((found) => found.length === 0) ?? outcomes[weights.indexOf(Math.min(...weights))];
  });
  if (side === "reply" && !now.every((next) => old.some((form) => holds(form, next))))
    breaks.push(typeChanged);
  if (
    side === "request" &&
    before?.default !== undefined &&
    !isDeepStrictEqual(before.default, after?.default)
  )
    breaks.push(`${at}: the default changed from ${json(before.default)} to ${json(after?.default)}`);
  return [...new Set(breaks)];
}

function isSameTag(form, next) {
  return Object.entries(form.properties ?? {}).every(
    ([name, field]) => field.const === undefined || field.const === next.properties?.[name]?.const,
  );
}

function formBreaks(old, now, side, at) {
  if ("const" in old && "const" in now)
    return isDeepStrictEqual(old.const, now.const) ? [] : [`${at}: the value ${json(old.const)} was removed`];
  return [
    ...(side === "request" ? narrowings(old, now).map((words) => `${at}: ${words}`) : []),
    ...fieldBreaks(old, now, side, at),
    ...schemaBreaks(old.items, now.items, side, `${at}[]`),
  ];
}

function narrowings(old, now) {
  const changed = (keywords, isNarrower) =>
    keywords
      .filter((word) => word in now && (!(word in old) || isNarrower(old[word], now[word])))
      .map((word) => `${word} changed from ${json(old[word]) ?? "none"} to ${json(now[word])}`);
  return [
    ...("const" in now ? ["it now takes only listed values"] : []),
    ...changed(LOWER, (was, is) => is > was),
    ...changed(UPPER, (was, is) => is < was),
    ...changed(OPAQUE, (was, is) => !isDeepStrictEqual(was, is)),
  ];
}

function fieldBreaks(old, now, side, at) {
  const breaks = Object.entries(old.properties ?? {}).flatMap(([name, field]) =>
    now.properties?.[name] === undefined
      ? [`${at}.${name}: the field was removed`]
      : schemaBreaks(field, now.properties[name], side, `${at}.${name}`),
  );
  const onlyIn = (one, other) => (one.required ?? []).filter((name) => !other.required?.includes(name));
  if (side === "request") {
    breaks.push(...onlyIn(now, old).map((name) => `${at}.${name}: the field is now required`));
    breaks.push(...schemaBreaks(old.propertyNames, now.propertyNames, side, `${at}, its fields' names`));
  } else {
    const kept = onlyIn(old, now).filter((name) => now.properties?.[name]);
    breaks.push(...kept.map((name) => `${at}.${name}: the field may now be absent`));
  }
  const [others, othersNow] = [old.additionalProperties, now.additionalProperties];
  if (side === "request" && othersNow === false && others !== false)
    breaks.push(`${at}: unknown fields are now refused`);
  else if (side === "request" || formsOf(others).some(({ type }) => type))
    breaks.push(...schemaBreaks(others, othersNow, side, `${at}.*`));
  return breaks;
}
