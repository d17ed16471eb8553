// A wallet's steps, with Node's own RSA, which blinds far faster than the library that real clients use.
import { constants, createHash, createPublicKey, publicEncrypt, randomBytes, verify } from "node:crypto";
import { invert } from "@noble/curves/abstract/modular.js";
import { bytesToNumberBE, numberToBytesBE } from "@noble/curves/utils.js";
import {
  encodeRequest,
  fromText,
  keyIdOf,
  modulusOf,
  publicJwk,
  tokenInput,
  toText,
} from "../../core/tokens/codec.ts";
import { changeValuesFor } from "../../core/tokens/denominations.ts";
import { DIRECTORY_PATH } from "../../core/tokens/directory.ts";
import { TOKEN_PATHS } from "../../core/tokens/formats.ts";
import {
  CHANGE_HEADER,
  readChange,
  writeAuthorization,
  writeChangeRequests,
} from "../../core/tokens/headers.ts";
import { worthOf } from "../../core/tokens/spend.ts";
import { clientOf } from "./client.ts";

/** About $0.0043, which covers the hold of a short call to a model of `gateway.offer()`. */
export const TOKEN_PICO = 1n << 32n;

const sha384 = (...parts) => createHash("sha384").update(Buffer.concat(parts)).digest();

/** EMSA-PSS of RFC 8017, for a 2048-bit key. */
function encodePss(message, salt) {
  const hash = sha384(Buffer.alloc(8), sha384(message), salt);
  const mask = Buffer.concat([0, 1, 2, 3, 4].map((block) => sha384(hash, Buffer.of(0, 0, 0, block))));
  const masked = Buffer.concat([Buffer.alloc(158), Buffer.of(1), salt]).map((byte, at) => byte ^ mask[at]);
  masked[0] &= 0x7f;
  return Buffer.concat([masked, hash, Buffer.of(0xbc)]);
}

/** The present epoch's keys. The first call on a gateway makes them, which takes some seconds. */
export async function issuerOf({ url }) {
  const listed = (await (await fetch(url + DIRECTORY_PATH)).json())["token-keys"];
  const { epoch } = listed[0];
  return {
    epoch,
    /** `finish` turns the blind signature into a token, `{text, valuePico}`. */
    blind(valuePico, { nonce = randomBytes(32), challenge } = {}) {
      const tokenKey = fromText(listed.find((key) => key["value-pico"] === String(valuePico))["token-key"]);
      const key = createPublicKey({ key: publicJwk(modulusOf(tokenKey)), format: "jwk" });
      const n = bytesToNumberBE(modulusOf(tokenKey));
      const times = (bytes, factor) => numberToBytesBE((bytesToNumberBE(bytes) * factor) % n, 256);
      const input = tokenInput(nonce, keyIdOf(tokenKey), challenge);
      const r = Buffer.concat([Buffer.of(0), randomBytes(255)]);
      const raised = bytesToNumberBE(publicEncrypt({ key, padding: constants.RSA_NO_PADDING }, r));
      return {
        valuePico,
        request: toText(encodeRequest(keyIdOf(tokenKey), times(encodePss(input, randomBytes(48)), raised))),
        finish(blindSignature) {
          const signature = times(fromText(blindSignature), invert(bytesToNumberBE(r), n));
          if (
            !verify(
              "sha384",
              input,
              { key, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 48 },
              signature,
            )
          )
            throw new Error("the signature is not valid");
          return { valuePico, text: toText(Buffer.concat([input, signature])) };
        },
      };
    },
  };
}

export const textsOf = (tokens) => tokens.map(({ text }) => text);

/** The body of a purchase, and how to turn signatures, or nulls, into tokens. */
export function orderOf(issuer, values) {
  const blinds = values.map((value) => (typeof value === "bigint" ? issuer.blind(value) : value));
  return {
    blinds,
    body: { epoch: issuer.epoch, requests: blinds.map(({ request }) => request) },
    finish: (signatures) =>
      blinds.flatMap((blind, at) => (signatures[at] ? blind.finish(signatures[at]) : [])),
  };
}

export async function buyTokens(account, values = [TOKEN_PICO], issuer) {
  const order = orderOf(issuer ?? (await issuerOf(account)), values);
  return order.finish((await account.data("POST", TOKEN_PATHS.buy, order.body)).signatures);
}

/** Pays and asks for no change. Use with `gateway.anonymous`. */
export const tokenHeaders = (tokens) => ({ authorization: writeAuthorization(textsOf(tokens)) });

/** Pays and asks for change. `changeIn` takes a whole reply, and `finish` the status route's `spend.change`. */
export function paymentOf(issuer, tokens) {
  const { body, finish } = orderOf(issuer, changeValuesFor(worthOf(tokens)));
  return {
    headers: { ...tokenHeaders(tokens), [CHANGE_HEADER]: writeChangeRequests(body.epoch, body.requests) },
    finish,
    changeIn: (reply) => finish(readChange(reply.headers.get(CHANGE_HEADER))),
  };
}

export const statusOf = ({ url }, tokens) =>
  clientOf(url, null).data("POST", TOKEN_PATHS.status, { tokens: textsOf(tokens) });

/** Leaves a row in every table of blind tokens, and in a Till. */
export async function useTokens(gateway, account, model) {
  const issuer = await issuerOf(gateway);
  const tokens = await buyTokens(account, [TOKEN_PICO], issuer);
  const reply = await gateway.anonymous.chat(model, {}, paymentOf(issuer, tokens));
  await statusOf(gateway, tokens);
  return reply;
}
