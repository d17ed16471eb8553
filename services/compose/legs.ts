import type { LegRole } from "../../core/calls/generation.ts";
import { billInWords, billOf, type Leg } from "../../core/compose/leg.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { fail, type Problem, WaybillError } from "../../core/errors.ts";
import { heapBytesOf } from "../../core/json/parse.ts";
import type { JsonObject } from "../../core/json/types.ts";
import { allowsModel, type KeySettings } from "../../core/keys/settings.ts";
import { type Lane, stricter, UNATTENDED } from "../../core/lanes/lanes.ts";
import type { Pico } from "../../core/money/pico.ts";
import { timeOrderedHex } from "../bytes.ts";
import type { Admitted } from "../calls/admission.ts";
import type { Payer } from "../calls/payer.ts";
import { type Order, runCall } from "../calls/pipeline.ts";
import { rehearse } from "../calls/rehearsal.ts";
import type { Context } from "../context.ts";
import { describeError, log } from "../log.ts";
import type { Claim } from "../memory/budget.ts";
import { problemOf } from "../problems.ts";
import { SharedCeiling } from "./ceiling.ts";
import { LegWatch } from "./leg-watch.ts";
import { StartLine } from "./start-line.ts";

const utf8 = new TextEncoder();
const CHAT = openAiClient("chat", "openrouter");
const EMBEDDING = openAiClient("embedding", "openrouter");
/** A leg's request and response are kept as text for the reply, and as bytes while its call runs. */
const KEPT_BYTES_A_CHAR = 3;

/** What the legs of one request share. */
interface Terms extends Pick<Order, "payer" | "approach" | "signal" | "decisionTag"> {
  key: KeySettings;
  traceparent: string | undefined;
  maxCostPico: Pico | null;
  includeBytes: boolean;
}

/** `index` is the leg's place in the bill. */
export type Served = { index: number; leg: Leg; reply: JsonObject };
type Ran = Served | { index: number; leg: Leg; reply: null; problem: Problem };

/** The calls of one request. Each goes through the pipeline, which alone bills it. */
export class Legs {
  readonly id = `run-${timeOrderedHex(Date.now())}`;
  readonly #ctx: Context;
  readonly #terms: Terms;
  readonly #ceiling: SharedCeiling;
  readonly #legs: Leg[] = [];
  readonly #texts: Claim;
  /** For responses that have not come yet. */
  readonly #expected: Claim;
  /** The most private that a leg has been planned on. A later one carries the same text, so it goes no lower. */
  #lane: Lane | undefined;

  constructor(ctx: Context, terms: Terms) {
    this.#ctx = ctx;
    this.#terms = terms;
    this.#ceiling = new SharedCeiling(terms.maxCostPico);
    this.#texts = ctx.memory.claim();
    this.#expected = ctx.memory.claim();
  }

  /** Call it once the reply has been written. */
  end(): void {
    this.#texts.release();
    this.#expected.release();
  }

  get bill() {
    return billOf(this.#legs);
  }

  /**
   * Runs legs at once. If any is refused before it starts, none is started, and this throws. A response cannot
   * be refused, so give `responseChars` if they will be far longer than their requests.
   */
  async together(role: LegRole, bodies: JsonObject[], responseChars = 0): Promise<Ran[]> {
    if (this.#terms.signal.aborted) fail("caller_left", "The caller left.");
    const requests = bodies.map((body) => JSON.stringify(body));
    this.#makeRoomFor(requests, responseChars);
    const line = new StartLine(bodies.length);
    const first = this.#legs.length;
    const ran = await Promise.all(requests.map((request, at) => this.#run(role, request, first + at, line)));
    this.#legs.push(...ran.map(({ leg }) => leg));
    this.#expected.release();
    if (line.refusal) throw line.refusal.error;
    return ran;
  }

  /** The same, for legs that must all be served. */
  async all(role: LegRole, bodies: JsonObject[], responseChars = 0): Promise<Served[]> {
    return (await this.together(role, bodies, responseChars)).map(served);
  }

  async one(role: LegRole, body: JsonObject): Promise<Served> {
    const [only] = await this.all(role, [body]);
    return only ?? fail("internal_error", "The leg did not run.");
  }

  /** Plans a later leg without admitting it, so that a misspelt model is refused before the earlier legs are paid for. */
  async rehearse(role: LegRole, body: JsonObject): Promise<Admitted> {
    const order = this.#order(role, JSON.stringify(body), this.#terms.payer);
    // The call counts its own parse only while it runs. Before that there is `body`, and after it the plan.
    this.#texts.take(this.#texts.bytes + order.body.length * 2);
    const planned = await rehearse(this.#ctx, order, order.payer, (payer) => this.#ceiling.over(payer));
    const barred = planned.plan.offers.find(({ model }) => !allowsModel(this.#terms.key, model));
    if (!barred) return planned;
    const message = `This key may not use ${barred.model}. Choose one of its allowed_models, which GET /api/v1/key lists.`;
    return fail("model_not_allowed", message);
  }

  /** Any error of the request, with what its legs were charged. */
  withBill(error: unknown): unknown {
    if (this.#legs.length === 0) return error;
    if (!(error instanceof WaybillError)) log("background_failed", { task: "legs", ...describeError(error) });
    // A provider's own error would go out in place of ours, without the bill.
    const { upstream: _upstream, ...problem } = problemOf(error);
    const billing = billInWords(this.#legs);
    return new WaybillError({
      ...problem,
      billing,
      metadata: { ...problem.metadata, id: this.id, ...this.bill },
      // The vendors' SDKs would otherwise send it again, and pay for those legs again.
      headers: billing ? { "x-should-retry": "false" } : problem.headers,
    });
  }

  /** For all at once. Requests that each held a part of what they need could all be shed. */
  #makeRoomFor(requests: string[], responseChars: number): void {
    let [kept, forCalls] = [this.#texts.bytes, 0];
    for (const request of requests) {
      kept += request.length * KEPT_BYTES_A_CHAR;
      forCalls += heapBytesOf(request) + request.length;
    }
    const expected = responseChars * KEPT_BYTES_A_CHAR;
    this.#texts.check(kept + expected + forCalls);
    this.#texts.set(kept);
    this.#expected.set(expected);
  }

  #count(response: string): void {
    const bytes = response.length * KEPT_BYTES_A_CHAR;
    this.#texts.set(this.#texts.bytes + bytes);
    this.#expected.set(Math.max(0, this.#expected.bytes - bytes));
  }

  async #run(role: LegRole, request: string, index: number, line: StartLine): Promise<Ran> {
    const watch = new LegWatch(role, this.id);
    const payer = line.over(watch.over(this.#ceiling.over(this.#terms.payer)));
    try {
      const answer = await runCall(this.#ctx, this.#order(role, request, payer));
      const response = await answer.text();
      this.#count(response);
      const bytes = this.#terms.includeBytes && { request, response };
      return { index, leg: { ...watch.served(answer), ...bytes }, reply: JSON.parse(response) };
    } catch (error) {
      line.noteFailure(error);
      const leg = watch.failed(error);
      // The receipt of an answer that was withheld covers no bytes of a reply.
      const response = leg.billing === "charged" ? "" : undefined;
      const bytes = this.#terms.includeBytes && leg.billing !== "not_charged" && { request, response };
      return { index, leg: { ...leg, ...bytes }, reply: null, problem: problemOf(error) };
    }
  }

  #order(role: LegRole, request: string, payer: Payer): Order {
    const { approach: asked = UNATTENDED, signal, decisionTag, traceparent } = this.#terms;
    const client = role === "embedding" ? EMBEDDING : CHAT;
    const headers = traceparent ? { traceparent } : undefined;
    const approach = this.#lane ? { ...asked, lane: stricter(asked.lane, this.#lane) } : asked;
    const onShaped: Order["onShaped"] = ({ lane }) => {
      if (lane) this.#lane = stricter(this.#lane, lane.name);
    };
    return { client, body: utf8.encode(request), headers, payer, approach, signal, decisionTag, onShaped };
  }
}

function served(ran: Ran): Served {
  if (ran.reply !== null) return ran;
  const { problem, leg } = ran;
  throw new WaybillError({ ...problem, message: `The ${leg.role} leg failed. ${problem.message}` });
}
