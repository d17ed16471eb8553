import { isSameSecret } from "../../core/secrets.ts";
import { MINUTE_MS } from "../../core/time.ts";
import { randomHex } from "../bytes.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";

// An invite, a passkey's user handle and a challenge come back from strangers. Like an API key, each carries
// a MAC, so that a forged one is refused without waking an object.

type Purpose = "invite" | "handle" | "challenge" | `wallet ${string}`;

const MAC_DIGITS = 16;
const TIME_DIGITS = 12;

export const CHALLENGE_MS = 5 * MINUTE_MS;

/** Both the text and the ticket are hex. */
export async function ticketOf(ctx: Context, purpose: Purpose, text: string): Promise<string> {
  return text + (await keyring.get(ctx)).digest("ticket", purpose, text).slice(0, MAC_DIGITS);
}

/** The text of a ticket that we made, or null. */
export async function readTicket(ctx: Context, purpose: Purpose, ticket: string): Promise<string | null> {
  const text = ticket.slice(0, -MAC_DIGITS);
  return isSameSecret(ticket, await ticketOf(ctx, purpose, text)) ? text : null;
}

/** It carries its own expiry, so nothing is stored until it is answered. */
export function challengeOf(ctx: Context, purpose: Purpose, expiresAt: number): Promise<string> {
  return ticketOf(ctx, purpose, expiresAt.toString(16).padStart(TIME_DIGITS, "0") + randomHex(16));
}

/** Zero for a challenge that is not ours. */
export async function expiryOf(ctx: Context, purpose: Purpose, challenge: string): Promise<number> {
  const text = await readTicket(ctx, purpose, challenge);
  return text ? Number.parseInt(text.slice(0, TIME_DIGITS), 16) : 0;
}
