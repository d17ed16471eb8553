import { parseObject } from "../../core/json/types.ts";
import { formatUsd, maxPico, type Pico } from "../../core/money/pico.ts";
import { ReceiptError } from "../../core/proofs/receipt.ts";
import type { ReceiptClaims } from "../../core/receipts/claims.ts";
import { SMALLEST_PICO } from "../../core/tokens/denominations.ts";
import {
  CHANGE_HEADER,
  NEEDED_HEADER,
  readChange,
  writeAuthorization,
  writeChangeRequests,
} from "../../core/tokens/headers.ts";
import { checkingClaims } from "../claims-check.ts";
import { isStream, MODEL_ROUTE } from "../model-routes.ts";
import { refusal } from "../refusal.ts";
import { type Held, type Order, WalletError, worthOf } from "./contents.ts";
import type { Issuer } from "./issuer.ts";
import { requestsOf } from "./orders.ts";
import type { TokenWallet } from "./wallet.ts";

/** It is free, but asks to see a token. */
const COUNT_ROUTE = /\/count_tokens\/?$/;

/** Refusals that come before any provider is called, and that other tokens can mend. */
const MENDABLE = ["insufficient_tokens", "token_key_retired", "token_spent", "token_expired"];
const MAX_TRIES = 5;

type Sending = RequestInit & { headers: Headers; signal: AbortSignal };

/** A `fetch` that pays for each model call from the wallet, and collects its change. */
export function payingFetch(wallet: TokenWallet, issuer: Issuer, send: typeof fetch): typeof fetch {
  /** The last hold of each model that was too much for the tokens first shown. It saves sending a prompt twice. */
  const holds = new Map<unknown, Pico>();

  // Whatever fails here stays in the wallet as an order, and is tried again after the next call.
  const finish = (order: Order, change?: (string | null)[]) =>
    wallet.finish(order, change).catch((error) => (error instanceof WalletError ? [] : null));
  const tidy = () => void wallet.tidyAfterCall().catch(() => null);

  async function pay(url: string, init: Sending, model: unknown): Promise<Response> {
    let neededPico = SMALLEST_PICO;
    // Read once, since another call may drop it between this one's tries.
    let hold = holds.get(model);
    for (let tries = 1; ; tries++) {
      const order = await wallet.take(neededPico, hold && maxPico(hold, neededPico), init.signal);
      if (!order) {
        // Kept, it would have each later call show all the best tokens, and hold them from other calls.
        holds.delete(model);
        return tooLittle(wallet, neededPico);
      }
      init.headers.set("authorization", writeAuthorization(order.tokens.map(({ token }) => token)));
      init.headers.set(CHANGE_HEADER, writeChangeRequests(order.epoch, requestsOf(order)));
      const reply = await send(url, init).catch((error) => {
        void finish(order);
        throw error;
      });

      const fault = reply.headers.get("x-waybill-error") ?? "";
      if (!MENDABLE.includes(fault) || tries === MAX_TRIES) return collecting(order, reply, init.signal);
      if (fault === "token_key_retired") issuer.forgetKeys();
      const needed = /^\d{1,24}$/.exec(reply.headers.get(NEEDED_HEADER) ?? "")?.[0];
      if (needed) {
        neededPico = BigInt(needed);
        hold = neededPico;
        holds.set(model, hold);
      }
      await Promise.all([reply.body?.cancel(), finish(order)]);
    }
  }

  async function collecting(order: Order, reply: Response, signal: AbortSignal): Promise<Response> {
    const change = reply.headers.get(CHANGE_HEADER);
    const pipe = change === null && isStream(reply) ? new TransformStream() : null;
    const ended = pipe && reply.body?.pipeTo(pipe.writable, { signal }).catch(() => null);
    const gained = Promise.resolve(ended).then(() =>
      finish(order, change === null ? undefined : readChange(change)),
    );
    void gained.then(tidy);
    if (change !== null) await gained;
    const passed = pipe ? new Response(pipe.readable, reply) : reply;
    return checkingClaims(passed, async (claims) => checkChange(order, await gained, claims));
  }

  return async (input, init) => {
    const request = new Request(input, init);
    const { pathname } = new URL(request.url);
    if (request.method !== "POST" || !(MODEL_ROUTE.test(pathname) || COUNT_ROUTE.test(pathname)))
      return send(request, { signal: init?.signal });
    const body = new Uint8Array(await request.arrayBuffer());
    const model = COUNT_ROUTE.test(pathname) ? null : parseObject(new TextDecoder().decode(body))?.model;
    const sending = {
      method: "POST",
      headers: request.headers,
      body,
      signal: init?.signal ?? request.signal,
    };
    return pay(request.url, sending, model);
  };
}

/** Change that could not be fetched is null. The call has been served, so that does not fail it. */
function checkChange(order: Order, change: Held[] | null, { cost_pico }: ReceiptClaims): void {
  const shortPico = change ? worthOf(order.tokens) - BigInt(cost_pico) - worthOf(change) : 0n;
  if (shortPico < SMALLEST_PICO) return;
  throw new ReceiptError(`By the receipt's cost, the gateway's change is $${formatUsd(shortPico)} short.`);
}

/** A reply and not an exception, which an SDK would report as a broken connection, and retry. */
function tooLittle(wallet: TokenWallet, neededPico: Pico): Response {
  const { usd, pending_usd } = wallet.balance();
  const cost = neededPico > SMALLEST_PICO ? `, and this call could cost up to $${formatUsd(neededPico)}` : "";
  const pending = pending_usd === "0" ? "" : ` Another $${pending_usd} is in calls that have not ended.`;
  const message = `The wallet has $${usd}${cost}.${pending} Buy tokens, or lower max_tokens. Nothing was charged.`;
  return refusal(402, "insufficient_tokens", message);
}
