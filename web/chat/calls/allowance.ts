import { type Ceiling, outputThatFits, worstCase } from "../../../core/money/cost.ts";
import { formatUsd, maxPico, type Pico } from "../../../core/money/pico.ts";
import { type RateCard, rateCard } from "../../../core/money/prices.ts";
import type { DataOf } from "../../api/client.ts";
import { usd } from "../../ui/format.ts";
import { LEAST_TOKENS } from "./open.ts";
import type { Request } from "./request.ts";

type Endpoint = DataOf<"GET /api/v1/models/{model}/endpoints">["endpoints"][number];

/** What may be asked for however full the context looks, since a count of bytes overstates it. */
const SPARE_TOKENS = 1024;
const MILLION = 1_000_000n;

export interface Allowance {
  request: Request;
  worstPico: Pico;
  /** Whether the cap, and not the model, sets the limit on the reply's length. */
  isTight: boolean;
}

/**
 * The request, limited so that its worst case fits the room: a `max_tokens`, the providers at which that fits,
 * and their prices as the most to be paid. It reckons as the gateway does for a hold. Throws if nothing fits.
 */
export function allow(request: Request, endpoints: Endpoint[], roomPico: Pico): Allowance {
  const lane = request.provider?.lane ?? "public";
  const bytes = new TextEncoder().encode(JSON.stringify(request.messages)).length;
  const images = request.messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .filter(({ type }) => type === "image_url").length;
  const offers = endpoints
    .filter(({ lanes }) => lanes.includes(lane))
    .map((endpoint) => {
      const [ceiling, card] = [ceilingAt(endpoint, bytes, images), rateCard(endpoint.pricing)];
      const costOf = (outputTokens: number) => worstCase({ ...ceiling, outputTokens }, card);
      const fits = outputThatFits(ceiling, card, roomPico);
      return { tag: endpoint.tag, card, costOf, fits, isTight: fits < ceiling.outputTokens };
    });
  if (offers.length === 0) throw new Error(`No provider serves ${request.model} on the ${lane} lane now.`);

  const best = Math.max(...offers.map(({ fits }) => fits));
  // One that would halve the reply is left out. The others stay, as fallbacks.
  const usable = offers.filter(({ fits, isTight }) => fits >= best / 2 && (fits >= LEAST_TOKENS || !isTight));
  if (usable.length === 0) {
    const [leastPico = 0n] = offers.map(({ costOf }) => costOf(LEAST_TOKENS)).sort((a, b) => Number(a - b));
    throw new Error(
      `This chat's cap leaves ${usd(roomPico)} for this reply, and even a short one could cost ${usd(leastPico)}. Raise the cap to go on. Nothing was sent.`,
    );
  }
  const tokens = Math.min(...usable.map(({ fits }) => fits));
  const only = usable.map(({ tag }) => tag);
  const provider = { ...request.provider, only, max_price: dearest(usable.map(({ card }) => card)) };
  return {
    request: { ...request, max_tokens: tokens, provider },
    worstPico: maxPico(0n, ...usable.map(({ costOf }) => costOf(tokens))),
    isTight: usable.some(({ fits, isTight }) => isTight && fits === tokens),
  };
}

function ceilingAt(endpoint: Endpoint, bytes: number, images: number): Ceiling {
  const { context_length: context, max_completion_tokens: most } = endpoint;
  return {
    // The tokens of an image are not published, so only the context bounds them.
    promptTokens: images > 0 ? context : Math.min(bytes, context),
    outputTokens: Math.min(most, Math.max(images > 0 ? context >> 1 : context - bytes, SPARE_TOKENS)),
    choices: 1,
    images,
    searchUnits: 0,
  };
}

function dearest(cards: RateCard[]) {
  const of = (unit: "prompt" | "completion" | "request" | "image", times = 1n) =>
    formatUsd(maxPico(0n, ...cards.flat().map((rates) => rates[unit])) * times);
  return {
    prompt: of("prompt", MILLION),
    completion: of("completion", MILLION),
    request: of("request"),
    image: of("image"),
  };
}
