import { isObject, type JsonObject, nonEmptyString, objectOrEmpty } from "../../json/types.ts";

// Anthropic compiles the schema of an answer or a strict tool into a grammar, and refuses what that cannot hold:
// https://platform.claude.com/docs/en/build-with-claude/structured-outputs

const KEPT = new Set(["type", "title", "description", "default", "required", "$ref"]);
const BY_NAME = new Set(["properties", "$defs", "definitions"]);
const DECIDING = ["type", "enum", "const", "anyOf", "allOf", "$ref"];
const FORMATS: unknown[] = "date-time time date duration email hostname uri ipv4 ipv6 uuid".split(" ");
/** Lookaround, backreferences and word boundaries. */
const BEYOND_GRAMMAR = /\(\?<?[=!]|\\[1-9bBk]/;

/** The keywords that limit a value. Any other that is left out is only a remark. */
const CONSTRAINTS = new Set(
  `enum const format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  items prefixItems minItems maxItems uniqueItems contains minProperties maxProperties patternProperties
  propertyNames dependencies dependentRequired dependentSchemas oneOf not if`.split(/\s+/),
);

interface FittedSchema {
  schema: JsonObject;
  /** The keywords that will not be enforced. */
  lost: string[];
}

interface Findings {
  lost: Set<string>;
  fits: boolean;
}

/** Null for a schema with a place for any value or any keys: closed, it would shut out the answer. */
export function fitSchema(given: JsonObject): FittedSchema | null {
  const findings = { lost: new Set<string>(), fits: true };
  const schema = fit(given, findings);
  return findings.fits ? { schema, lost: [...findings.lost] } : null;
}

function fit(given: unknown, findings: Findings): JsonObject {
  const { $schema, additionalProperties: others, ...keywords } = withAnyOf(objectOrEmpty(given), findings);
  const schema: JsonObject = {};
  const told: [string, unknown][] = [];
  for (const [keyword, value] of Object.entries(keywords)) {
    const fitted = fitKeyword(keyword, value, findings);
    if (fitted !== undefined) schema[keyword] = fitted;
    else told.push([keyword, value]);
    if (fitted === undefined && CONSTRAINTS.has(keyword)) findings.lost.add(keyword);
  }
  if (told.length > 0) {
    const words = JSON.stringify(Object.fromEntries(told));
    schema.description = nonEmptyString(schema.description) ? `${schema.description}\n\n${words}` : words;
  }
  if (schema.properties) schema.type ??= "object";
  if ([schema.type].flat().includes("object")) close(schema, others, findings);
  if (!DECIDING.some((keyword) => keyword in schema)) findings.fits = false;
  return schema;
}

function withAnyOf(schema: JsonObject, { lost }: Findings): JsonObject {
  const { oneOf, ...rest } = schema;
  if (!oneOf || rest.anyOf) return schema;
  lost.add("oneOf");
  return { ...rest, anyOf: oneOf };
}

/** Undefined for what Anthropic would refuse. */
function fitKeyword(keyword: string, value: unknown, findings: Findings): unknown {
  const inner = (schema: unknown) => fit(schema, findings);
  if (BY_NAME.has(keyword)) {
    const entries = Object.entries(objectOrEmpty(value));
    return Object.fromEntries(entries.map(([name, schema]) => [name, inner(schema)]));
  }
  if (keyword === "items") return isObject(value) ? inner(value) : undefined;
  if ((keyword === "anyOf" || keyword === "allOf") && Array.isArray(value)) {
    // Objects that must all hold would, once closed, forbid each other's properties.
    if (keyword === "allOf" && value.length > 1) findings.fits = false;
    return value.map(inner);
  }
  return isTaken(keyword, value) ? value : undefined;
}

function isTaken(keyword: string, value: unknown): boolean {
  switch (keyword) {
    case "enum":
      return Array.isArray(value) && value.length > 0 && value.every(isPrimitive);
    case "const":
      return isPrimitive(value);
    case "format":
      return FORMATS.includes(value);
    case "pattern":
      return typeof value === "string" && !BEYOND_GRAMMAR.test(value);
    case "minItems":
      return value === 0 || value === 1;
    default:
      return KEPT.has(keyword);
  }
}

/** `others` is what the caller said of the properties that it did not list. */
function close(schema: JsonObject, others: unknown, findings: Findings): void {
  if (!schema.properties && (schema.anyOf || schema.allOf || schema.$ref)) {
    // The properties are in the schemas that it stands for, and those are closed.
    delete schema.type;
    return;
  }
  schema.additionalProperties = false;
  if (others === false || (others === undefined && schema.properties)) return;
  if (Object.keys(objectOrEmpty(schema.properties)).length === 0) findings.fits = false;
  else findings.lost.add("additionalProperties");
}

function isPrimitive(value: unknown): boolean {
  return value === null || typeof value !== "object";
}
