import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { fail } from "../../core/errors.ts";
import type { Pico } from "../../core/money/pico.ts";
import { CHALLENGE, decodeToken, fromText } from "../../core/tokens/codec.ts";
import { MAX_TOKENS_A_CALL } from "../../core/tokens/limits.ts";
import { type EpochValue, POOL_PREFIX, worthOf } from "../../core/tokens/spend.ts";
import type { Context } from "../context.ts";
import type { Claimable } from "./api.ts";
import { challengeHeaders, keyWithId } from "./keys.ts";

/** Tokens that we signed. Whether they are spent is for the Tills to say. */
export interface TokenSet {
  /** In the order in which they came. */
  tokens: (Claimable & EpochValue)[];
  valuePico: Pico;
  /** The same in any order. */
  id: string;
  pool: string;
}

const sha256 = (bytes: Uint8Array | string) => createHash("sha256").update(bytes).digest();
const CHALLENGE_DIGEST = sha256(CHALLENGE);

const UNSPENDABLE = {
  token_spent: "A token of this set has been spent.",
  token_expired: "A token of this set has expired, or is void since the gateway was restored from a backup.",
};

export function refuseSet(type: keyof typeof UNSPENDABLE): never {
  const message = `${UNSPENDABLE[type]} POST /api/v1/tokens/status says which, and has any change that is owed.`;
  return fail(type, message, { headers: challengeHeaders() });
}

function invalid(message: string): never {
  return fail("invalid_token", message, { headers: challengeHeaders() });
}

/** The tokens of a call. */
export async function bearerOf(ctx: Context, texts: string[]): Promise<TokenSet> {
  if (texts.length === 0)
    invalid('There is no token. Send it as: Authorization: PrivateToken token="<token>".');
  if (texts.length > MAX_TOKENS_A_CALL)
    invalid(`A call takes at most ${MAX_TOKENS_A_CALL} tokens. Exchange them for fewer.`);
  return unexpired(await readSet(ctx, texts));
}

export function unexpired(set: TokenSet): TokenSet {
  return set.tokens.some(({ redeemsUntil }) => redeemsUntil <= Date.now()) ? refuseSet("token_expired") : set;
}

/** Refuses a forged token here at the edge, so that it wakes no object. */
export async function readSet(ctx: Context, texts: string[]): Promise<TokenSet> {
  const tokens = [];
  for (const [index, text] of texts.entries()) tokens.push(await readToken(ctx, text, `Token ${index + 1}`));
  const nullifiers = new Set(tokens.map(({ nullifier }) => nullifier));
  if (nullifiers.size < tokens.length) invalid("A token is in the set twice. Send each once.");
  const id = sha256([...nullifiers].sort().join()).toHex();
  return { tokens, valuePico: worthOf(tokens), id, pool: POOL_PREFIX + id[0] };
}

async function readToken(ctx: Context, text: string, which: string): Promise<TokenSet["tokens"][number]> {
  const bytes = fromText(text);
  const token =
    (bytes && decodeToken(bytes)) ??
    invalid(`${which} is not a Privacy Pass token of type 2 in base64url. Check that it was copied whole.`);
  if (Buffer.compare(token.challengeDigest, CHALLENGE_DIGEST) !== 0)
    invalid(`${which} was made for another challenge than the one in WWW-Authenticate.`);
  const key = await keyWithId(ctx, token.keyId);
  if (!key) invalid(`${which} is another gateway's, or expired more than four weeks ago.`);
  if (!(await key.publicKey.verifies(token))) invalid(`${which} does not have a valid signature.`);
  const { epoch, valuePico, redeemsUntil } = key;
  // Not of the signature: PSS is salted, so one input has many.
  const nullifier = sha256(token.input).toHex();
  return { nullifier, epoch, valuePico, redeemsUntil };
}
