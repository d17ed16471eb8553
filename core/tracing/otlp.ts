import type { JsonObject } from "../json/types.ts";

// OTLP's JSON encoding: ids in hex, enums as numbers, and 64-bit integers as decimal strings.

const KIND_CLIENT = 3;
const STATUS_ERROR = 2;

/** A number is a double, and a bigint an integer. One that is undefined is left out. */
export type Attributes = Record<string, string | string[] | boolean | number | bigint | undefined>;

interface Parent {
  traceId: string;
  spanId: string;
}

export interface Span {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  startedAt: number;
  endedAt: number;
  /** An error's type, if it failed. */
  error?: string;
  attributes: Attributes;
}

const TRACEPARENT =
  /^(?!ff)(?<version>[0-9a-f]{2})-(?!0{32})(?<trace>[0-9a-f]{32})-(?!0{16})(?<span>[0-9a-f]{16})-[0-9a-f]{2}(?<more>-.*)?$/;

/** W3C Trace Context, section 3.2: a header that is not valid begins a new trace, and a later version may have more. */
export function readTraceparent(header: string | undefined): Parent | null {
  const { version, trace, span, more } = TRACEPARENT.exec(header ?? "")?.groups ?? {};
  return trace && span && !(version === "00" && more) ? { traceId: trace, spanId: span } : null;
}

function anyValue(value: NonNullable<Attributes[string]>): JsonObject {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  // Protobuf's strings are UTF-8, so half a surrogate pair could lose a whole request.
  if (typeof value === "string") return { stringValue: value.toWellFormed() };
  if (typeof value === "bigint") return { intValue: String(value) };
  return typeof value === "boolean" ? { boolValue: value } : { doubleValue: value };
}

function keyValues(attributes: Attributes): JsonObject[] {
  return Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : { key, value: anyValue(value) },
  );
}

const nanos = (ms: number) => String(BigInt(ms) * 1_000_000n);

export function encodeSpan({ startedAt, endedAt, error, attributes, ...names }: Span): string {
  return JSON.stringify({
    ...names,
    kind: KIND_CLIENT,
    startTimeUnixNano: nanos(startedAt),
    endTimeUnixNano: nanos(endedAt),
    attributes: keyValues({ ...attributes, "error.type": error }),
    status: error ? { code: STATUS_ERROR, message: error } : {},
  });
}

const RESOURCE = JSON.stringify({ attributes: keyValues({ "service.name": "waybill" }) });

/** An ExportTraceServiceRequest, of spans that `encodeSpan` wrote. */
export function exportRequest(spans: string[]): string {
  return `{"resourceSpans":[{"resource":${RESOURCE},"scopeSpans":[{"scope":{"name":"waybill"},"spans":[${spans.join()}]}]}]}`;
}
