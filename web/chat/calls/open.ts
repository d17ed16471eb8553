import { type Api, ApiError } from "../../api/client.ts";
import { messageOf } from "../../ui/load.tsx";
import type { Request } from "./request.ts";

/** A reply that must be shorter than this is not worth its prompt. Some providers refuse a lower limit. */
export const LEAST_TOKENS = 16;

const BUDGETS: Record<string, { name: string; remedy: string }> = {
  key_limit_exceeded: {
    name: "This key's budget",
    remedy: "Raise its limit in the console, or use another key.",
  },
  insufficient_credit: {
    name: "The account's balance",
    remedy: "Ask this gateway's operator for more credit.",
  },
};

export const shortenedBy = (name: string, tokens: number | null | undefined) =>
  `${name} had room for only ${tokens} tokens.`;

export interface Opened {
  response: Response;
  /** As it was sent. */
  request: string;
  /** Set if a budget limited the reply's length. */
  note?: string;
}

/** Sends a request. If a budget has room only for a shorter reply, it asks for that. */
export async function openStream(api: Api, request: Request, signal: AbortSignal): Promise<Opened> {
  async function send(body: Request): Promise<Opened> {
    const response = await api.raw("POST /api/v1/chat/completions", { body, signal });
    return { response, request: JSON.stringify(body) };
  }
  try {
    return await send({ ...request, stream: true });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const [budget, fitting] = [BUDGETS[error.type], Number(error.metadata.max_tokens)];
    if (!budget || !(fitting >= LEAST_TOKENS)) throw error;
    const max_tokens = Math.min(fitting, request.max_tokens ?? fitting);
    return {
      ...(await send({ ...request, max_tokens, stream: true })),
      note: shortenedBy(budget.name, max_tokens),
    };
  }
}

/** The gateway's own words for a spent budget are for a program, which can set `max_tokens`. */
export function explain(error: unknown): string {
  const budget = error instanceof ApiError && BUDGETS[error.type];
  if (!budget) return messageOf(error);
  return `${budget.name} has $${error.metadata.available_usd} left, too little for this reply. ${budget.remedy} Nothing was charged.`;
}
