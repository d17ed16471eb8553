import { format, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import { type JsonObject, objectOrEmpty } from "../json/types.ts";
import { quoted } from "../text.ts";
import { Budget, OverBudget } from "./budget.ts";
import type { Rules } from "./schema.ts";

export const MAX_ANSWER_CHARS = 500_000;
export const MAX_FAULTS = 20;
const MAX_FAULT_CHARS = 300;

const MAX_STEPS = 3_000_000;
/** Reading one value is a step. A visit to a schema, or a fault, also allocates, and so costs more. */
const VISIT_STEPS = 25;
const CHARS_A_STEP = 8;

/** The library's others are in no standard, or are tested by patterns that backtrack. */
const FORMATS = "date time date-time duration email hostname ipv4 ipv6 uri uri-reference uuid".split(" ");

/** These say only that a part of the value failed, and that part's own fault follows. */
const WRAPPERS = /^(\$ref|allOf|if|dependentSchemas|properties|(additional|unevaluated|prefix)\w+|items)$/;

export interface Fault {
  /** A JSON Pointer into the answer. */
  path: string;
  message: string;
}

export const UNCHECKED = ["no_text", "too_large", "too_costly"] as const;

export type Finding =
  | { result: "valid" }
  | { result: "invalid"; faults: Fault[] }
  | { result: "unchecked"; reason: (typeof UNCHECKED)[number] };

/** Does at most `MAX_STEPS` of work, whatever the schema and the answer. */
export function checkAnswer(rules: Rules, text: string): Finding {
  if (text.length > MAX_ANSWER_CHARS) return { result: "unchecked", reason: "too_large" };
  try {
    const faults = new Check(rules).faultsIn(text);
    return faults.length > 0 ? { result: "invalid", faults } : { result: "valid" };
  } catch (error) {
    if (error instanceof SyntaxError) return unreadable(`It is not JSON: ${error.message}`);
    // The library cannot write a pointer to a name that has half of a surrogate pair.
    if (error instanceof URIError) return unreadable("A property's name is not valid Unicode.");
    // A RangeError is the stack's own limit, which a deeply nested answer meets.
    if (error instanceof OverBudget || error instanceof RangeError)
      return { result: "unchecked", reason: "too_costly" };
    throw error;
  }
}

function unreadable(message: string): Finding {
  return { result: "invalid", faults: [{ path: "", message }] };
}

function meterOf(budget: Budget): ProxyHandler<JsonObject> {
  return {
    get(holder, field: string) {
      const inner = holder[field];
      const isLength = field === "length" && Array.isArray(holder);
      const size = typeof inner === "string" ? inner.length : isLength ? holder.length : 0;
      budget.spend(1 + size / CHARS_A_STEP);
      return inner;
    },
    ownKeys(holder) {
      const names = Reflect.ownKeys(holder);
      budget.spend(2 * names.length + names.join("").length / CHARS_A_STEP);
      return names;
    },
  };
}

/** The library has no limits of its own, so it is given an answer and schemas that count how they are read. */
class Check {
  readonly #rules: Rules;
  readonly #budget = new Budget(MAX_STEPS);
  readonly #meter = meterOf(this.#budget);
  /** Every property name in the answer. */
  readonly #names = new Set<string>();
  readonly #prepared = new Map<string, { schema: Schema; steps: number }>();
  /** What each of our entries in the library's table of formats says of a string that fails it. */
  readonly #complaints = new Map<string, string>();

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  faultsIn(text: string): Fault[] {
    const answer: unknown = JSON.parse(text, (name, value) => this.#metered(name, value));
    const lookup = new Proxy({}, { get: (_, index: string) => this.#visit(index) });
    try {
      const { errors } = validate(answer, { $ref: "0" }, "2020-12", lookup, false);
      const own = errors.filter(({ keyword }) => !WRAPPERS.test(keyword));
      return own.slice(0, MAX_FAULTS).map((error) => this.#faultOf(error));
    } finally {
      // That table is shared, but nothing else can have run since we added to it.
      for (const name of this.#complaints.keys()) delete format[name];
    }
  }

  #metered(name: string, value: unknown): unknown {
    this.#names.add(name);
    return typeof value === "object" && value !== null ? new Proxy(value as JsonObject, this.#meter) : value;
  }

  #visit(index: string): Schema | boolean {
    this.#budget.spend(VISIT_STEPS);
    if (index === "true" || index === "false") return index === "true";
    const node = this.#prepared.get(index) ?? this.#prepare(index);
    this.#prepared.set(index, node);
    this.#budget.spend(node.steps);
    return node.schema;
  }

  #prepare(index: string) {
    const {
      pattern,
      format: named,
      patternProperties,
      ...schema
    } = this.#rules.nodes[Number(index)]?.keywords ?? {};
    if (patternProperties) schema.properties = this.#withMatching(schema.properties, patternProperties);
    // Each name in these lists can be a fault of its own, and any other fault may quote its keyword's value.
    const dependent = [schema.dependentRequired, schema.dependencies]
      .map(objectOrEmpty)
      .flatMap(Object.values);
    const names = [schema.required ?? [], ...dependent].flat().length;
    const steps = names * VISIT_STEPS + JSON.stringify(schema).length / CHARS_A_STEP;
    if (pattern !== undefined || named || "minLength" in schema || "maxLength" in schema)
      schema.format = this.#stringTest(index, pattern, named);
    return { schema: schema as Schema, steps };
  }

  /** Turns `patternProperties` into `properties`, for the names that this answer has. */
  #withMatching(properties: unknown, patternProperties: unknown): JsonObject {
    const all = new Map(Object.entries(objectOrEmpty(properties)).map(([name, inner]) => [name, [inner]]));
    for (const [source, inner] of Object.entries(objectOrEmpty(patternProperties)))
      for (const name of this.#names)
        if (this.#matches(source, name)) all.set(name, [...(all.get(name) ?? []), inner]);
    return Object.fromEntries([...all].map(([name, allOf]) => [name, { allOf }]));
  }

  /** A format is the one test for which the library calls out. It also pays for measuring a string. */
  #stringTest(index: string, pattern: unknown, named: unknown): string {
    const standard = FORMATS.find((name) => name === named);
    const wanted = [
      typeof pattern === "string" && `the pattern ${quoted(pattern)}`,
      standard && `the format ${standard}`,
    ];
    const name = `waybill:${index}`;
    this.#complaints.set(name, `String does not match ${wanted.filter(Boolean).join(" and ")}.`);
    format[name] = (text) => {
      this.#budget.spend(text.length / 2);
      if (standard && !format[standard]?.(text)) return false;
      return typeof pattern !== "string" || this.#matches(pattern, text);
    };
    return name;
  }

  #matches(source: string, text: string): boolean {
    return this.#rules.patterns.get(source)?.(text, this.#budget) ?? false;
  }

  #faultOf({ keyword, instanceLocation, error }: OutputUnit): Fault {
    const complaint = keyword === "format" && this.#complaints.get(error.split('"')[1] ?? "");
    // The library words this fault as its opposite, which would mislead a repair.
    const worded =
      keyword === "maxProperties" ? error.replace("does not have at least", "has more than") : error;
    const message = keyword === "false" ? "The schema allows no value here." : complaint || worded;
    const path = decodeURI(instanceLocation.slice(1));
    return { path: path.slice(0, MAX_FAULT_CHARS), message: message.slice(0, MAX_FAULT_CHARS) };
  }
}
