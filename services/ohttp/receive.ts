import { fail, type Problem } from "../../core/errors.ts";
import { MAX_REQUEST_BYTES } from "../../core/limits.ts";
import { ByteReader, MalformedMessage } from "../../core/ohttp/bytes.ts";
import { type Exchange, openRequest, WrongKey } from "../../core/ohttp/encapsulation.ts";
import { freshness } from "../../core/ohttp/lifetimes.ts";
import { type Format, MAX_ENCAPSULATED_BYTES } from "../../core/ohttp/protocol.ts";
import { type BinaryRequest, readRequest } from "../../core/ohttp/read-binary.ts";
import type { Context } from "../context.ts";
import { claimOnce } from "../limiter/client.ts";
import { problemOf } from "../problems.ts";
import { acceptedKeys } from "./keys.ts";

/** What a request that has opened turns out to be. Each is answered inside the encapsulation. */
export type Contents =
  | { kind: "fresh"; request: BinaryRequest }
  | { kind: "wrong_date" }
  | { kind: "refused"; problem: Problem; path: string };

type Received = { kind: "wrong_key"; reason: string } | (Contents & { exchange: Exchange });

const REPLAYED: Problem = {
  type: "replayed",
  message:
    "This encapsulated request has been received before, and its first copy may have been served and charged. This one was not. Encapsulate each request afresh.",
};

/** Opens a request and makes sure that it is the first of its kind. It runs nothing. */
export async function receive(
  ctx: Context,
  format: Format,
  body: AsyncIterable<Uint8Array>,
): Promise<Received> {
  const pieces = bounded(body);
  try {
    const { exchange, key, message } = await openRequest(
      format,
      await acceptedKeys(ctx),
      new ByteReader(pieces),
    );
    return { exchange, ...(await examine(ctx, exchange, key.endsAt, message)) };
  } catch (error) {
    if (error instanceof WrongKey) return { kind: "wrong_key", reason: error.message };
    if (!(error instanceof MalformedMessage)) throw error;
    return fail(
      "invalid_request",
      `The body is not ${format.requestType}: ${error.message}. It was not run.`,
    );
  } finally {
    await pieces.return();
  }
}

async function* bounded(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  let size = 0;
  for await (const piece of body) {
    size += piece.length;
    if (size > MAX_ENCAPSULATED_BYTES)
      fail(
        "body_too_large",
        `The inner body is over the limit of ${MAX_REQUEST_BYTES / 1024 / 1024} MB. Send less.`,
      );
    yield piece;
  }
}

async function examine(
  ctx: Context,
  { enc }: Exchange,
  keyEndsAt: number,
  message: Uint8Array[],
): Promise<Contents> {
  let path = "/";
  try {
    const request = await readRequest(message);
    path = request.path;
    const date = request.fields.find(([name]) => name === "date")?.[1];
    const { isTimely, replayableUntil } = freshness(date, keyEndsAt, Date.now());
    if (replayableUntil !== null && !(await claimOnce(ctx, enc, replayableUntil)))
      return { kind: "refused", problem: REPLAYED, path };
    return isTimely ? { kind: "fresh", request } : { kind: "wrong_date" };
  } catch (error) {
    if (!(error instanceof MalformedMessage)) return { kind: "refused", problem: problemOf(error), path };
    const reason = `The encapsulated request is not binary HTTP: ${error.message}.`;
    return { kind: "refused", problem: { type: "invalid_request", message: reason }, path };
  }
}
