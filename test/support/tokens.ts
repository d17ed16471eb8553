// A wallet's steps, one at a time, so that a test can stop between them or get one wrong.
import { randomBytes } from "node:crypto";
import { fromText, toText } from "../../core/tokens/codec.ts";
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
import { blind } from "../../sdk/wallet/blinding.ts";
import { clientOf } from "./client.ts";

/** About $0.0043, which covers the hold of a short call to a model of `gateway.offer()`. */
export const TOKEN_PICO = 1n << 32n;

/** The present epoch's keys. The first call on a gateway makes them, which takes some seconds. */
export async function issuerOf({ url }) {
  const listed = (await (await fetch(url + DIRECTORY_PATH)).json())["token-keys"];
  const { epoch } = listed[0];
  return {
    epoch,
    /** `finish` turns the blind signature into a token, `{text, valuePico}`. */
    blind(valuePico, { nonce = randomBytes(32), challenge } = {}) {
      const tokenKey = fromText(listed.find((key) => key["value-pico"] === String(valuePico))["token-key"]);
      const secrets = { nonce, salt: randomBytes(48), blind: randomBytes(256) };
      const { request, finalize } = blind(tokenKey, secrets, challenge);
      return {
        valuePico,
        request: toText(request),
        finish: (signature) => ({ valuePico, text: toText(finalize(fromText(signature))) }),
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
      blinds.flatMap(({ finish }, at) => (signatures[at] ? finish(signatures[at]) : [])),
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
