import { isSameSecret } from "../../core/secrets.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";

// An invite, a passkey's user handle and a challenge come back from strangers. Like an API key, each carries
// a MAC, so that a forged one is refused without waking an object.

type Purpose = "invite" | "handle" | "challenge" | `wallet ${string}`;

const MAC_DIGITS = 16;

/** Both the text and the ticket are hex. */
export async function ticketOf(ctx: Context, purpose: Purpose, text: string): Promise<string> {
  return text + (await keyring.get(ctx)).digest("ticket", purpose, text).slice(0, MAC_DIGITS);
}

/** The text of a ticket that we made, or null. */
export async function readTicket(ctx: Context, purpose: Purpose, ticket: string): Promise<string | null> {
  const text = ticket.slice(0, -MAC_DIGITS);
  return isSameSecret(ticket, await ticketOf(ctx, purpose, text)) ? text : null;
}
