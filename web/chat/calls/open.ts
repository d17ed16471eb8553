import { formatUsd, type Pico } from "../../../core/money/pico.ts";
import { type Api, ApiError } from "../../api/client.ts";
import { messageOf } from "../../ui/load.tsx";
import type { Request } from "./request.ts";

/** A reply that must be shorter than this is not worth its prompt. Some providers refuse a lower limit. */
const LEAST_TOKENS = 16;

const BUDGETS: Record<string, { name: string; remedy: string }> = {
  cost_ceiling_exceeded: { name: "This chat's cap", remedy: "Raise the cap to go on." },
  key_limit_exceeded: {
    name: "This key's budget",
    remedy: "Raise its limit in the console, or use another key.",
  },
  insufficient_credit: {
    name: "The account's balance",
    remedy: "The account's owner can add credit under Funds, in the console.",
  },
};

const shortenedBy = (name: string, tokens: number | null | undefined) =>
  `${name} had room for only ${tokens} tokens.`;

export interface Opened {
  response: Response;
  /** As it was sent. */
  request: string;
  /** Set if a budget limited the reply's length. */
  note?: string;
}

/** Sends a request. If a budget has room only for a shorter reply, it asks for that, while a reply is still wanted. */
export async function openStream(
  api: Api,
  request: Request,
  maxCostPico: Pico | null,
  { signal, isWanted }: { signal: AbortSignal; isWanted(): boolean },
): Promise<Opened> {
  const headers = maxCostPico === null ? undefined : { "x-waybill-max-cost": formatUsd(maxCostPico) };
  let body: Request = { ...request, stream: true };
  let note: string | undefined;
  // The chat's cap can refuse it once, and then the key's limit or the balance.
  for (let refusals = 0; ; refusals++) {
    try {
      const response = await api.raw("POST /api/v1/chat/completions", { body, headers, signal });
      return { response, request: JSON.stringify(body), note };
    } catch (error) {
      if (!(error instanceof ApiError) || refusals === 2 || !isWanted()) throw error;
      const [budget, max_tokens] = [BUDGETS[error.type], Number(error.metadata.max_tokens)];
      if (!budget || !(max_tokens >= LEAST_TOKENS)) throw error;
      [body, note] = [{ ...body, max_tokens }, shortenedBy(budget.name, max_tokens)];
    }
  }
}

/** The gateway's own words for a spent budget are for a program, which can set `max_tokens`. */
export function explain(error: unknown): string {
  const budget = error instanceof ApiError && BUDGETS[error.type];
  if (!budget) return messageOf(error);
  return `${budget.name} has $${error.metadata.available_usd} left for this reply, which is too little. ${budget.remedy} Nothing was charged.`;
}
