import { checksummed, type Hex, lower } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { isoTime } from "../../core/time.ts";
import { openChain, requireVenue } from "../chain/chain.ts";
import type { Context } from "../context.ts";
import { claimOnce } from "../limiter/client.ts";
import { CHALLENGE_MS, challengeOf, expiryOf } from "../teams/tickets.ts";

// Sign-In with Ethereum (EIP-4361).

const utf8 = new TextEncoder();

interface Errand {
  origin: string;
  /** What the wallet agrees to, in the words that it shows. A nonce is good for one statement. */
  statement: string;
}

export interface Proof {
  message: string;
  signature: Hex;
}

export const SIGN_IN = "Sign in to Waybill.";

export function linkStatement(accountId: string, teamId: string | null): string {
  const signIn = teamId ? `, and it can sign in as an owner of the team ${teamId}` : "";
  return `Link this wallet to the Waybill account ${accountId}. What it pays goes to that account${signIn}.`;
}

export async function newChallenge(ctx: Context, wallet: Hex, { origin, statement }: Errand) {
  const { chainId } = requireVenue(ctx);
  const now = Date.now();
  const expiresAt = now + CHALLENGE_MS;
  const nonce = await challengeOf(ctx, `wallet ${statement}`, expiresAt);
  // viem's writer throws for a host without a dot, which the standard and viem's own reader allow.
  const message = `${new URL(origin).host} wants you to sign in with your Ethereum account:
${checksummed(wallet)}

${statement}

URI: ${origin}
Version: 1
Chain ID: ${chainId}
Nonce: ${nonce}
Issued At: ${isoTime(now)}
Expiration Time: ${isoTime(expiresAt)}`;
  return { message, nonce, expiresAt };
}

function refuse(cause: string): never {
  return fail("invalid_signature", `${cause} Ask for a new challenge, and sign its message.`);
}

/** The wallet that has answered a challenge, which is then used up. */
export async function provenWallet(
  ctx: Context,
  { message, signature }: Proof,
  errand: Errand,
): Promise<Hex> {
  const chain = await openChain(ctx);
  const { parseSiweMessage, validateSiweMessage } = await import("./siwe.ts");
  const fields = parseSiweMessage(message);
  const { address, nonce = "", statement, uri = "", chainId } = fields;
  if (!address || fields.version !== "1") refuse("The message is not in the form of EIP-4361.");
  const { host, origin } = new URL(errand.origin);
  if (fields.domain !== host || !`${uri}/`.startsWith(`${origin}/`) || chainId !== chain.chainId)
    refuse(`The message must be for ${origin} and the chain ${chain.chainId}.`);
  // A library may word a sign-in as it likes. A link must say what it does.
  if (errand.statement !== SIGN_IN && statement !== errand.statement)
    refuse("The message's statement is not the challenge's.");
  const expiresAt = await expiryOf(ctx, `wallet ${errand.statement}`, nonce);
  if (expiresAt <= Date.now() || !validateSiweMessage({ message: fields, time: new Date(Date.now()) }))
    refuse("The challenge is not ours, is for something else, or is over five minutes old.");
  const wallet = lower(address);
  if (!(await chain.node.isSignedBy(wallet, message, signature)))
    refuse("The signature is not that wallet's.");
  if (!(await claimOnce(ctx, utf8.encode(nonce), expiresAt))) refuse("That challenge has been used.");
  return wallet;
}
