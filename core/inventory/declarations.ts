/** The kinds of thing that a field can hold. */
export const DATA_CLASSES = {
  content: "A prompt or an answer, readable.",
  sealed_content: "A prompt or an answer that a caller asked us to keep, encrypted.",
  address: "A caller's network address.",
  sealed_secret: "A key or credential, encrypted.",
  credential: "A key or token, readable. Only your own browser holds one.",
  caller_setting: "Something that a customer typed as a setting.",
  operator_setting: "Something that the operator typed, or took from a provider's listing.",
  identifier: "An id or a name that Waybill or its operator made.",
  hash: "A one-way digest.",
  amount: "Money.",
  count: "A number of things.",
  time: "A moment or a duration.",
  code: "One of a fixed set of words, or yes or no.",
  public_key: "The public half of a key.",
  record: "Several of the above in one structured value, as its review sets out.",
} as const;
export type DataClass = keyof typeof DATA_CLASSES;

export const GRAINS = {
  per_call: "One for each call.",
  summed: "A total or an average over calls.",
  unrelated: "Unrelated to calls.",
} as const;
export type Grain = keyof typeof GRAINS;

export interface Field {
  class: DataClass;
  /** One plain sentence. */
  holds: string;
  /** Why this cannot hold content or an address, although its type or name suggests that it could. */
  review?: string;
  /** Where it differs from its store's. */
  grain?: Grain;
}

export type ReviewedField = Field & { review: string };

export function field(dataClass: DataClass, holds: string): Field;
export function field<const More extends Partial<Field>>(
  dataClass: DataClass,
  holds: string,
  more: More,
): Field & More;
export function field(dataClass: DataClass, holds: string, more?: Partial<Field>): Field {
  return { class: dataClass, holds, ...more };
}

const SUSPECT_WORDS = [
  "content",
  "text",
  "body",
  "message",
  "messages",
  "prompt",
  "completion",
  "answer",
  "reply",
  "request",
  "response",
  "input",
  "output",
  "payload",
  "query",
  "args",
  "arguments",
  "note",
  "title",
  "description",
  "error",
  "header",
  "headers",
  "ip",
  "ips",
  "addr",
  "address",
  "url",
  "host",
  "email",
  "referer",
  "agent",
] as const;
type SuspectWord = (typeof SUSPECT_WORDS)[number];

/** The declaration that a field of this snake_case name needs. `isOpaque` is for JSON and binary types. */
export type FieldFor<Name extends string, IsOpaque extends boolean = false> = IsOpaque extends true
  ? ReviewedField
  : `_${Name}_` extends `${string}_${SuspectWord}_${string}`
    ? ReviewedField
    : Field;

/** The same rule at run time, for names and types that are read from a live database. */
export function needsReview(name: string, type: string, dataClass: DataClass): boolean {
  const suspect: readonly string[] = SUSPECT_WORDS;
  return (
    /json|bytea|blob/i.test(type) ||
    dataClass === "record" ||
    name.split("_").some((word) => suspect.includes(word))
  );
}

/** A variable with which the operator sets a lifetime. Unset, the rows are kept. */
export type LifetimeVariable = "GENERATION_RETENTION" | "AUDIT_RETENTION";

/** In milliseconds, or the operator's choice. */
export type Lifetime = number | LifetimeVariable;
export type Lifetimes = Record<LifetimeVariable, number | null>;

export function lifetimeMs(lifetime: Lifetime, configured: Lifetimes): number | null {
  return typeof lifetime === "number" ? lifetime : configured[lifetime];
}

interface Timed<Column> {
  /** The column that the age is counted from. While it is null, the row has no age. */
  from: Column;
  after: Lifetime;
}

/** What happens to a store's rows in time. `Column` is whatever names one of its columns. */
export type Retention<Column = string> =
  /** Nothing expires. `until` names what does remove a row, if anything can. */
  | { kind: "keep"; until?: string }
  | ({ kind: "delete" } & Timed<Column>)
  | ({ kind: "empty"; columns: Column[] } & Timed<Column>)
  /** Whatever was sealed under the key cannot be opened again, in any copy. */
  | ({ kind: "destroy_key"; key: Column } & Timed<Column>)
  | ({ kind: "delete_with_children"; children: string[]; unless?: string } & Timed<Column>)
  | { kind: "with_parent"; parent: string }
  /** Deletes the start of a hash chain, and leaves a checkpoint in its place. */
  | ({ kind: "purge_chain" } & Timed<Column>);

export interface Store {
  kind: "postgres" | "durable_object" | "redis" | "memory" | "browser";
  name: string;
  holds: string;
  grain: Grain;
  retention: [Retention, ...Retention[]];
  /** By stored name. */
  fields: Record<string, Field & { type: string }>;
}

export interface LogEvent {
  /** When it is written. */
  holds: string;
  grain: Grain;
  fields: Record<string, Field>;
}

/** A route's leave to read a part of a request. */
export interface Grant {
  /** `content` is a prompt; anything else that is read is a `setting`, a `lookup` or the `address`. */
  class: "content" | "setting" | "lookup" | "address";
  /** What is done with it. */
  use: string;
  /** What of it is kept. */
  kept: string;
}
