import * as z from "zod";
import { fail } from "../errors.ts";
import { isObject, type JsonObject } from "../json/types.ts";
import { firstFault } from "../json/validate.ts";
import { quoted } from "../text.ts";
import { type Pattern, readPattern } from "./pattern.ts";

const MAX_SCHEMA_CHARS = 200_000;
const MAX_SUBSCHEMAS = 10_000;
const MAX_PATTERN_CHARS = 2000;
/** Of all the different patterns in a schema. */
const MAX_ALL_PATTERN_CHARS = 10_000;
/** How many schemas may apply, one through another, to a single value. */
const MAX_CHAIN = 32;

const TypeName = z.enum(["null", "boolean", "object", "array", "number", "integer", "string"]);
const Count = z.int().nonnegative();
const Names = z.array(z.string());
const One = z.unknown();
const Several = z.array(One).min(1);
// A record would be copied, and lose a property named __proto__.
const ByName = z.custom<JsonObject>(isObject, "expected object");
const Unsupported = z.never("cannot be checked. Use $ref");

/** The keywords that assert something. Any other is an annotation, as the standard has it. */
const Keywords = z
  .object({
    type: z.union([TypeName, z.array(TypeName)]),
    nullable: z.boolean(),
    const: z.unknown(),
    enum: z.array(z.unknown()),
    ...each(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], z.number()),
    multipleOf: z.number().positive(),
    ...each(["minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains"], Count),
    ...each(["minProperties", "maxProperties"], Count),
    ...each(["pattern", "format", "$ref"], z.string()),
    uniqueItems: z.boolean(),
    required: Names,
    dependentRequired: z.record(z.string(), Names),
    ...each(["not", "if", "then", "else", "items", "additionalItems", "unevaluatedItems", "contains"], One),
    ...each(["additionalProperties", "unevaluatedProperties", "propertyNames"], One),
    ...each(["allOf", "anyOf", "oneOf", "prefixItems"], Several),
    ...each(["properties", "patternProperties", "dependentSchemas", "dependencies"], ByName),
    ...each(["$dynamicRef", "$recursiveRef"], Unsupported),
  })
  .partial();

function each<const Name extends string, Shape>(names: Name[], shape: Shape) {
  return Object.fromEntries(names.map((name) => [name, shape])) as Record<Name, Shape>;
}

/** Those whose subschemas apply to the value itself, and those whose subschemas apply to its parts. */
const IN_PLACE = ["not", "if", "then", "else", "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"];
const TO_ITEMS = ["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"];
const TO_FIELDS = ["properties", "patternProperties", "additionalProperties", "unevaluatedProperties"];
const APPLICATORS = [...IN_PLACE, ...TO_ITEMS, ...TO_FIELDS, "propertyNames"];
const BY_NAME = ["properties", "patternProperties", "dependentSchemas", "dependencies"];

/** A schema in which each subschema is a `$ref` to its index, or to "true" or "false", so that every visit to one can be counted. */
export interface Rules {
  nodes: Node[];
  patterns: Map<string, Pattern>;
}

export interface Node {
  keywords: JsonObject;
  /** The JSON Pointer at which it was first found, for a message. */
  place: string;
  /** The nodes that apply to the same value. */
  inPlace: number[];
}

function refuse(place: string, reason: string): never {
  const message = `response_format: the schema cannot be checked, at ${quoted(`#${place}`)}: ${reason}. Correct it, or leave out json_check.`;
  return fail("invalid_request", message, { param: "response_format" });
}

/** Throws a `WaybillError` for a schema that is wrong, or that no answer could be checked against. */
export function readSchema(given: unknown): Rules {
  const text = JSON.stringify(given);
  if (text.length > MAX_SCHEMA_CHARS) refuse("", `it is over ${MAX_SCHEMA_CHARS} characters long`);
  // Parsed again, so that a 64-bit bound is a number, and no longer the digits that a provider is sent.
  const root: unknown = JSON.parse(text);
  const found = new Map<unknown, { index: number; place: string }>();
  const indexOf = (schema: unknown, place: string): number => {
    if (!isObject(schema)) refuse(place, "a schema must be an object, true or false");
    if (!found.has(schema)) found.set(schema, { index: found.size, place });
    if (found.size > MAX_SUBSCHEMAS) refuse("", `it has more than ${MAX_SUBSCHEMAS} subschemas`);
    return found.get(schema)?.index ?? 0;
  };
  indexOf(root, "");

  const rules: Rules = { nodes: [], patterns: new Map() };
  let patternChars = 0;
  // The map grows as it is read.
  for (const [schema, { place }] of found) {
    const node = readNode(schema, place, root, indexOf);
    const { pattern, patternProperties } = node.keywords;
    const sources = [
      ...Object.keys(patternProperties ?? {}),
      ...(typeof pattern === "string" ? [pattern] : []),
    ];
    for (const source of sources) {
      if (rules.patterns.has(source)) continue;
      rules.patterns.set(source, patternAt(source, place));
      patternChars += source.length;
      if (patternChars > MAX_ALL_PATTERN_CHARS)
        refuse(place, `its patterns are over ${MAX_ALL_PATTERN_CHARS} characters long in all`);
    }
    rules.nodes.push(node);
  }
  refuseLoops(rules.nodes);
  return rules;
}

type IndexOf = (schema: unknown, place: string) => number;

function readNode(schema: unknown, place: string, root: unknown, indexOf: IndexOf): Node {
  const { data, error } = Keywords.safeParse(schema);
  if (error) refuse(place, Object.values(firstFault(error)).join(": "));
  const { $ref, nullable, ...rest } = data;
  const node: Node = { keywords: rest, place, inPlace: [] };
  const link = (inner: unknown, at: string, isInPlace: boolean) => {
    if (typeof inner === "boolean") return { $ref: String(inner) };
    const index = indexOf(inner, at);
    if (isInPlace) node.inPlace.push(index);
    return { $ref: String(index) };
  };

  for (const keyword of APPLICATORS.filter((name) => name in rest)) {
    const [value, at] = [node.keywords[keyword], `${place}/${keyword}`];
    const linked = (inner: unknown, name: string | number) =>
      // In draft 7, `dependencies` also has lists of names.
      keyword === "dependencies" && Names.safeParse(inner).success
        ? inner
        : link(inner, `${at}/${name}`, IN_PLACE.includes(keyword));
    if (BY_NAME.includes(keyword)) {
      const entries = Object.entries(value ?? {});
      node.keywords[keyword] = Object.fromEntries(
        entries.map(([name, inner]) => [name, linked(inner, name)]),
      );
    } else if (Array.isArray(value) && /Of$|^items$|^prefixItems$/.test(keyword)) {
      node.keywords[keyword] = value.map(linked);
    } else {
      node.keywords[keyword] = link(value, at, IN_PLACE.includes(keyword));
    }
  }
  if ($ref !== undefined) {
    const target = link(resolve(root, $ref, place), $ref.slice(1), true);
    node.keywords.allOf = [node.keywords.allOf ?? [], target].flat();
  }
  // OpenAPI's way to say it, which Gemini's schemas use.
  if (nullable && rest.type) node.keywords.type = [rest.type, "null"].flat();
  return node;
}

/** Nothing is ever fetched: a reference is a JSON Pointer into the schema itself (RFC 6901, section 6). */
function resolve(root: unknown, reference: string, place: string): unknown {
  const missing = () => refuse(place, `$ref ${quoted(reference)} is not a pointer to a part of this schema`);
  if (!/^#(\/|$)/.test(reference)) missing();
  let steps: string[];
  try {
    steps = decodeURIComponent(reference).split("/").slice(1);
  } catch {
    return missing();
  }
  return steps.reduce((holder: unknown, step) => {
    const name = step.replaceAll("~1", "/").replaceAll("~0", "~");
    const has = typeof holder === "object" && holder !== null && Object.hasOwn(holder, name);
    return has ? (holder as JsonObject)[name] : missing();
  }, root);
}

function patternAt(source: string, place: string): Pattern {
  if (source.length > MAX_PATTERN_CHARS)
    refuse(place, `a pattern is over ${MAX_PATTERN_CHARS} characters long`);
  try {
    return readPattern(source);
  } catch (error) {
    return refuse(place, `in the pattern ${quoted(source)}, ${(error as Error).message.split(": ").at(-1)}`);
  }
}

/** A schema may refer to itself only for a part of its value, or the check would never end. */
function refuseLoops(nodes: Node[]): void {
  const lengths = new Map<Node, number>();
  const lengthFrom = (node: Node | undefined, above: number): number => {
    if (!node) return 0;
    if (above + (lengths.get(node) ?? 1) > MAX_CHAIN)
      refuse(node.place, `its references go round in a loop, or through more than ${MAX_CHAIN} schemas`);
    const length =
      lengths.get(node) ??
      1 + Math.max(0, ...node.inPlace.map((index) => lengthFrom(nodes[index], above + 1)));
    lengths.set(node, length);
    return length;
  };
  for (const node of nodes) lengthFrom(node, 0);
}
