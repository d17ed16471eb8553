import { createHash } from "node:crypto";
import { fail, type Problem, WaybillError } from "../../core/errors.ts";
import type { Pico } from "../../core/money/pico.ts";
import { decodeRequest, fromText, toText } from "../../core/tokens/codec.ts";
import { DIRECTORY_PATH } from "../../core/tokens/directory.ts";
import { epochAt } from "../../core/tokens/epochs.ts";
import type { PurchaseRequest } from "../../core/tokens/formats.ts";
import type { Context } from "../context.ts";
import { keysOf, privateKeysOf, voidKeysOf } from "./keys.ts";

/** A blinded request that we are able to sign. */
export interface Signable {
  digest: string;
  valuePico: Pico;
  sign(): Promise<string>;
}

export interface Requests {
  epoch: number;
  requests: Signable[];
}

export function keysRetired(): Problem {
  const epoch = epochAt(Date.now());
  const message = `Only the present keys of epoch ${epoch} issue now. Read ${DIRECTORY_PATH} again, and blind for those.`;
  return { type: "token_key_retired", message, metadata: { epoch } };
}

/** For change, which only the present keys give. */
export function readFreshRequests(ctx: Context, epoch: number, texts: string[]): Promise<Requests> {
  if (epoch !== epochAt(Date.now())) throw new WaybillError(keysRetired());
  return readRequests(ctx, epoch, texts);
}

/** All that can be wrong with a request is found here, before anything is charged for it. */
export async function readRequests(ctx: Context, epoch: number, texts: string[]): Promise<Requests> {
  const known = await keysOf(ctx, epoch);
  const privateKeys = known && privateKeysOf(known);
  if (!privateKeys) throw new WaybillError(keysRetired());
  const requests = texts.map((text, index): Signable => {
    const invalid = (fault: string): never =>
      fail("invalid_request", `Blinded request ${index + 1} ${fault}.`);
    const bytes = fromText(text);
    const { truncatedKeyId, blinded } =
      (bytes && decodeRequest(bytes)) ?? invalid("is not a Privacy Pass TokenRequest of type 2");
    const place = known.keys.findIndex(({ id }) => id.at(-1) === truncatedKeyId);
    const [key, privateKey] = [known.keys[place], privateKeys[place]];
    if (!key && voidKeysOf(epoch).some(({ id }) => id.at(-1) === truncatedKeyId))
      throw new WaybillError(keysRetired());
    if (!key || !privateKey) return invalid(`is for no key of epoch ${epoch}. ${DIRECTORY_PATH} lists them`);
    if (!key.publicKey.isInRange(blinded)) invalid("is not below its key's modulus");
    return {
      digest: createHash("sha256").update(key.id).update(blinded).digest("hex"),
      valuePico: key.valuePico,
      sign: async () => toText(await privateKey.blindSign(blinded, key.publicKey)),
    };
  });
  if (new Set(requests.map(({ digest }) => digest)).size < requests.length)
    fail(
      "invalid_request",
      "A blinded request is there twice, and would give only one token. Send each once.",
    );
  return { epoch, requests };
}

/** Needs only the public keys, and so works after the private ones are wiped. */
export async function areSignaturesOf(
  ctx: Context,
  order: PurchaseRequest,
  texts: string[],
): Promise<boolean> {
  const keys = (await keysOf(ctx, order.epoch))?.keys ?? [];
  const isSigned = (text: string, index: number) => {
    const [bytes, signature] = [fromText(text), fromText(texts[index] ?? "")];
    const request = bytes && decodeRequest(bytes);
    const key = keys.find(({ id }) => id.at(-1) === request?.truncatedKeyId);
    return request && signature && key?.publicKey.hasSigned(request.blinded, signature);
  };
  return texts.length === order.requests.length && order.requests.every(isSigned);
}
