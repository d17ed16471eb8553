import { Buffer } from "node:buffer";
import { createHmac, randomBytes } from "node:crypto";
import { whyNotPublic } from "../../../core/net/public-url.ts";
import type { Notice } from "../../../core/notices/notice.ts";
import { isoTime, SECOND_MS, unixSeconds } from "../../../core/time.ts";
import type { Config } from "../../../core/variables.ts";
import type { Destination } from "../../../db/queries/destinations.ts";
import { send } from "../../egress.ts";
import { unseal } from "../../keyring/envelope.ts";
import type { Sent } from "../channel.ts";

// Standard Webhooks, with symmetric signatures: https://www.standardwebhooks.com

const SECRET_PREFIX = "whsec_";
const GONE = 410;

export function newSecret(): string {
  return SECRET_PREFIX + Buffer.from(randomBytes(32)).toString("base64");
}

export function signature(secret: string, id: string, timestamp: number, body: string): string {
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), "base64");
  return `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`;
}

function secretsOf(config: Config, destination: Destination, now: number): string[] {
  const { id, sealedSecret, sealedOldSecret, oldSecretUntil } = destination;
  const secret = unseal(config, { kind: "destination_secret", id }, sealedSecret);
  if (!sealedOldSecret || (oldSecretUntil ?? 0) <= now) return [secret];
  return [secret, unseal(config, { kind: "destination_old_secret", id }, sealedOldSecret)];
}

export async function sendWebhook(
  config: Config,
  to: Destination,
  { id, type, at, accountId, data }: Notice,
  signal: AbortSignal,
  transport = fetch,
): Promise<Sent> {
  const url = unseal(config, { kind: "destination_target", id: to.id }, to.sealedTarget);
  // It passed when it was saved, but the operator may since have withdrawn loopback.
  if (whyNotPublic(new URL(url), config.ALLOW_LOOPBACK)) return { outcome: "blocked", httpStatus: null };

  const now = Date.now();
  const body = JSON.stringify({ id, type, timestamp: isoTime(at), account_id: accountId, data });
  const signatures = secretsOf(config, to, now).map((secret) =>
    signature(secret, id, unixSeconds(now), body),
  );
  const setHeaders = {
    "webhook-id": id,
    "webhook-timestamp": String(unixSeconds(now)),
    "webhook-signature": signatures.join(" "),
  };
  const headers = { "content-type": "application/json" };
  const outbound = { url, chosenBy: "customer", headers, setHeaders, body, signal } as const;
  const response = await send(config, outbound, transport).catch(() => null);
  if (!response) return { outcome: signal.aborted ? "timeout" : "unreachable", httpStatus: null };

  // Nothing that a receiver says is wanted, and an unread body would keep its connection.
  await response.body?.cancel().catch(() => null);
  const httpStatus = response.status;
  if (response.ok) return { outcome: "delivered", httpStatus };
  const retryAfterMs = waitAskedFor(response.headers.get("retry-after") ?? "", now);
  return { outcome: httpStatus === GONE ? "gone" : "refused", httpStatus, retryAfterMs };
}

/** Retry-After is a number of seconds or a date (RFC 9110, 10.2.3). */
function waitAskedFor(header: string, now: number): number {
  return /^\d+$/.test(header) ? Number(header) * SECOND_MS : Date.parse(header) - now || 0;
}
