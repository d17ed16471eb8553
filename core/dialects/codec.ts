import type { z } from "zod";
import type { OwnKeyUse } from "../byok/own-key.ts";
import type { Failure } from "../calls/attempt.ts";
import type { Meter } from "../calls/meter.ts";
import type { ModelRequest, Operation } from "../calls/request.ts";
import type { Offer } from "../catalogue/catalogue.ts";
import type { Problem } from "../errors.ts";
import type { JsonObject } from "../json/types.ts";
import type { Usage } from "../money/cost.ts";
import type { Pico } from "../money/pico.ts";
import type { ReplyEvent } from "./neutral/reply.ts";
import type { Options, Task } from "./neutral/task.ts";

// A dialect has two halves. Between halves of one dialect, its own JSON passes through. Between two
// dialects, `decode` and `encode` put the neutral form in the middle, and all else stays the same.

/** The half of a dialect that speaks to a provider. Tolerant: it repairs what is harmless. */
export interface ProviderCodec {
  operations: Operation[];
  /** The header that takes the key, unless the provider's quirks name another. */
  authHeader: "authorization" | "x-api-key" | "x-goog-api-key";
  /** Sent with every request, the listing's too. */
  fixedHeaders?: Record<string, string>;
  /** The caller's own request, changed only where the provider needs it. Absent if no client speaks the dialect. */
  forward?(request: ModelRequest, offer: Offer): UpstreamRequest;
  /** The options that `encode` can carry. It is given no others: those are dropped, and named. */
  options: (keyof Options)[];
  /** Calls `untranslatable` for what it can neither carry nor leave out. */
  encode(task: Task, request: ModelRequest, offer: Offer): UpstreamRequest;
  /** Meters and repairs a whole reply, and leaves it in this dialect. */
  readReply(text: string, reading: Reading): WholeReply | Failure;
  readStream(reading: Reading): StreamReader;
  /** Takes what `readReply` gave. */
  decodeReply(body: JsonObject, reading: Reading): ReplyEvent[];
  /** Takes, one at a time, what a `StreamReader` gave. */
  decodeStream(reading: Reading): (event: JsonObject) => ReplyEvent[];
  /** Reads the body of a reply whose status is not 2xx. */
  readError(status: number, text: string): Failure;
  /** The path of the model listing, which is also what a probe asks for, since it is free. */
  listingPath: string;
  /** Each model, in OpenRouter's field names. */
  readListing(text: string): JsonObject[] | null;
}

export interface UpstreamRequest {
  path: string;
  headers?: Record<string, string>;
  body: JsonObject;
  /** The caller's parameters that were left out. */
  dropped: string[];
}

export interface Reading {
  callId: string;
  /** Its `body` is in the caller's dialect, which may not be the provider's. */
  request: ModelRequest;
  meter: Meter;
}

export interface WholeReply {
  kind: "reply";
  body: JsonObject;
}

export type StreamStep =
  | { kind: "event"; event: JsonObject }
  | { kind: "nothing" }
  /** With the terminal event, in a dialect where that says something. */
  | { kind: "end"; event?: JsonObject }
  | Failure;

export interface StreamReader {
  read(data: string, eventName: string | undefined): StreamStep;
  /** Asked when the stream ends: why what came is not a whole answer, or null if it is one. */
  shortfall(): Failure | null;
}

/** The half of a dialect that speaks to a caller. Strict about what it is sent. */
export interface ClientCodec {
  /** `headers` has those that the route declares. */
  parse(json: unknown, headers: Record<string, string>): ModelRequest;
  /** Gives a whole reply in this dialect, for `writeReply`. */
  encodeReply(events: ReplyEvent[], request: ModelRequest, label: ReplyLabel): JsonObject;
  /** Gives this dialect's events, for a `StreamWriter`. */
  encodeStream(request: ModelRequest, label: ReplyLabel): (event: ReplyEvent) => JsonObject[];
  /** May be asked again with a smaller bill. */
  writeReply(reply: JsonObject, label: ReplyLabel, bill: Bill): JsonObject;
  writeStream(request: ModelRequest, label: ReplyLabel): StreamWriter;
  streamType: string;
  /** Sent while a stream is quiet, even before its first event. */
  keepAlive(label: ReplyLabel): string;
}

/** How a route words a failure that comes before its reply has begun. */
export interface ErrorStyle {
  schema: z.ZodType;
  /** The message already says what was charged. `body` is JSON text. */
  write(problem: Problem): { status: number; body: string };
}

/** How a reply names itself: by our id and the catalogue's names, not by the provider's. */
export interface ReplyLabel {
  id: string;
  createdAt: number;
  model: string;
  provider: string | null;
}

export interface Bill {
  usage: Usage;
  costPico: Pico;
  byok?: OwnKeyUse | null;
  durationMs?: number;
  firstTokenMs?: number | null;
}

/** Each method gives the text to send. The last three may be asked again, and only their last text is sent. */
export interface StreamWriter {
  event(event: JsonObject): string;
  /** The last text that the receipt covers. */
  bill(bill: Bill): string;
  /** The receipt, then the terminal event of a stream that ended well. */
  end(receipt: string, bill: Bill): string;
  /** The same for one that did not. There is a receipt if something was delivered. */
  error(problem: Problem, receipt?: string): string;
}
