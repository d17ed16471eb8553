import type { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { MAX_EVENT_BYTES } from "../../../core/courier/limits.ts";
import { fail } from "../../../core/errors.ts";
import { isSameSecret } from "../../../core/secrets.ts";
import { MINUTE_MS, SECOND_MS } from "../../../core/time.ts";
import { gatherWithin } from "../../bytes.ts";
import type { Context } from "../../context.ts";
import { log } from "../../log.ts";
import { type Connection, setup } from "../setup.ts";

// https://docs.slack.dev/authentication/verifying-requests-from-slack

export const SIGNATURE_HEADER = "x-slack-signature";
export const TIMESTAMP_HEADER = "x-slack-request-timestamp";

const MAX_AGE_MS = 5 * MINUTE_MS;

/** An unknown connection gets the same answer as a wrong signature. */
function refuse(): never {
  return fail(
    "invalid_signature",
    "This is not signed with the signing secret of a connection that has this id.",
  );
}

/** Gives a request's body once it is known to be Slack's, and recent. */
export async function readSigned(
  ctx: Context,
  connectionId: string,
  headers: Record<string, string>,
  body: AsyncIterable<Uint8Array>,
): Promise<{ connection: Connection; bytes: Buffer }> {
  const { [SIGNATURE_HEADER]: signature = refuse(), [TIMESTAMP_HEADER]: timestamp = refuse() } = headers;
  if (!/^\d{1,12}$/.test(timestamp) || Math.abs(Date.now() - Number(timestamp) * SECOND_MS) > MAX_AGE_MS)
    fail("invalid_signature", "This request's timestamp is more than five minutes from now.");
  const connection = (await setup.recent(ctx)).connections.get(connectionId) ?? refuse();

  const bytes =
    (await gatherWithin(body, MAX_EVENT_BYTES)) ??
    fail("body_too_large", "The body is over the limit of 1 MB.");
  const digest = createHmac("sha256", connection.signingSecret)
    .update(`v0:${timestamp}:`)
    .update(bytes)
    .digest("hex");
  if (isSameSecret(signature, `v0=${digest}`)) return { connection, bytes };
  log("courier_heard", { connection: connection.id, channel: null, outcome: "wrong_signature" });
  return refuse();
}
