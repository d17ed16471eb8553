export type JsonObject = { [field: string]: unknown };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An integer that a double cannot hold, as `parseJsonBody` keeps it. No parsed object lacks a prototype. */
export function isRawJson(value: unknown): value is { rawJSON: string } {
  return isObject(value) && Object.getPrototypeOf(value) === null && "rawJSON" in value;
}

/** The objects of a list, for reading a provider's reply, where any field may be missing or null. */
export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function objectOrEmpty(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

/** `path` has a dot for a field inside another. */
export function valueAt(holder: JsonObject, path: string): unknown {
  return path.split(".").reduce((outer: unknown, name) => objectOrEmpty(outer)[name], holder);
}

export function nonEmptyString(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Parses a provider's JSON. The parser's own error quotes the text, so it is not let out. */
export function parseObject(text: string): JsonObject | null {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : null;
  } catch {
    return null;
  }
}
