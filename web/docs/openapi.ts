// The parts of OpenAPI 3.1 and JSON Schema that /openapi.json uses.

export interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  format?: string;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
}

export type Content = Record<string, { schema: Schema }>;

export interface Operation {
  operationId: string;
  summary: string;
  tags: string[];
  security: Record<string, string[]>[];
  parameters: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content: Content; headers?: Record<string, { description: string }> }>;
}

export interface OpenApi {
  info: { version: string };
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: { Error: Schema } };
}

export interface Entry extends Operation {
  method: string;
  path: string;
}

export function entriesOf({ paths }: OpenApi): Entry[] {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path,
    })),
  );
}

function choicesOf(schema: Schema): Schema[] {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? [schema];
}

/** Such as `string or null`, or `list of object`. */
export function typeOf(schema: Schema): string {
  const named = choicesOf(schema).map((choice) => {
    if (choice.const !== undefined) return JSON.stringify(choice.const);
    if (choice.enum) return choice.enum.map((value) => JSON.stringify(value)).join(" | ");
    if (choice.items) return `list of ${typeOf(choice.items)}`;
    return [choice.format ?? choice.type ?? "any"].flat().join(" | ");
  });
  return [...new Set(named)].join(" | ");
}

/** The objects that a value can be, or can hold in a list or under any name. */
export function shapesOf(schema: Schema): Schema[] {
  return choicesOf(schema).flatMap((choice) => {
    if (Object.keys(choice.properties ?? {}).length > 0) return [choice];
    const inner = choice.items ?? choice.additionalProperties;
    return typeof inner === "object" ? shapesOf(inner) : [];
  });
}

/** Its description, its limits and its default. */
export function notesOf(schema: Schema): string {
  // zod gives every integer the bounds of a safe one.
  const isStated = (bound?: number) => bound !== undefined && Math.abs(bound) < Number.MAX_SAFE_INTEGER;
  const notes = [...new Set([schema, ...choicesOf(schema)])].flatMap((one) => [
    one.description,
    isStated(one.minimum) && one.minimum !== 0 && `At least ${one.minimum}.`,
    isStated(one.maximum) && `At most ${one.maximum?.toLocaleString("en-US")}.`,
    one.maxLength && `Up to ${one.maxLength} characters.`,
    one.maxItems && `Up to ${one.maxItems} items.`,
    one.default !== undefined && one.default !== "" && `Default: ${JSON.stringify(one.default)}.`,
  ]);
  return [...new Set(notes)].filter(Boolean).join(" ");
}
