import { MINUTE_MS, SECOND_MS, unixSeconds } from "../time.ts";
import type { Hold, KeyState } from "./book.ts";
import { type Refusal, refused } from "./journal.ts";

/** One second's use of a key. It counts until a minute after the last use in it. */
export interface Tick {
  readonly at: number;
  readonly requests: number;
  readonly tokens: number;
}

function lastMinute(key: KeyState, now: number): Tick[] {
  return key.recent.filter((tick) => tick.at > now - MINUTE_MS);
}

export function countUse(key: KeyState, now: number, requests: number, tokens: number): readonly Tick[] {
  if (key.settings.rpm === null && key.settings.tpm === null) return [];
  const ticks = lastMinute(key, now);
  const last = ticks.at(-1);
  if (!last || unixSeconds(last.at) !== unixSeconds(now)) return [...ticks, { at: now, requests, tokens }];
  return ticks.with(-1, { at: now, requests: last.requests + requests, tokens: last.tokens + tokens });
}

/** Replaces the tokens that a call was expected to use with those it did use. */
export function correctUse(key: KeyState, hold: Hold, usedTokens: number, now: number): readonly Tick[] {
  if (usedTokens > hold.tokens) return countUse(key, now, 0, usedTokens - hold.tokens);
  return key.recent.map((tick) =>
    unixSeconds(tick.at) === unixSeconds(hold.openedAt)
      ? { ...tick, tokens: Math.max(tick.tokens - (hold.tokens - usedTokens), 0) }
      : tick,
  );
}

export function checkRates(key: KeyState, tokens: number, now: number): Refusal | null {
  const { rpm, tpm } = key.settings;
  if (rpm === null && tpm === null) return null;
  if (tpm !== null && tokens > tpm) {
    const message = `This call may use about ${tokens} tokens, more than the key's limit of ${tpm} tokens a minute. Shorten the prompt, lower max_tokens or raise the key's tpm.`;
    return refused("rate_limited", message, { retryAfter: "60", metadata: { exceeds_tpm: true } });
  }
  const ticks = lastMinute(key, now);
  const forRequests = rpm === null ? 0 : secondsUntilRoom(ticks, "requests", rpm - 1, now);
  const forTokens = tpm === null ? 0 : secondsUntilRoom(ticks, "tokens", tpm - tokens, now);
  const seconds = Math.max(forRequests, forTokens);
  if (seconds === 0) return null;
  const limit = forRequests >= forTokens ? `${rpm} requests` : `${tpm} tokens`;
  const message = `The key's limit of ${limit} a minute is used up. Try again in ${seconds} s.`;
  return refused("rate_limited", message, { retryAfter: String(seconds) });
}

function secondsUntilRoom(ticks: Tick[], unit: "requests" | "tokens", allowed: number, now: number): number {
  let used = ticks.reduce((sum, tick) => sum + tick[unit], 0);
  let freeAt = now;
  for (const tick of ticks) {
    if (used <= allowed) break;
    used -= tick[unit];
    freeAt = tick.at + MINUTE_MS;
  }
  return Math.ceil((freeAt - now) / SECOND_MS);
}
