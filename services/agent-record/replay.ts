import { affordableFrom, stepsOf } from "../../core/agent-record/history.ts";
import { type Replay, replay } from "../../core/agent-record/replay.ts";
import type { Rulebook } from "../../core/agents/rulebook.ts";
import { DAY_MS } from "../../core/time.ts";
import { readHistory, tallyBefore } from "../../db/queries/agent-history.ts";
import type { Context } from "../context.ts";
import type { Subject } from "./reach.ts";

export interface PeriodReplay extends Replay {
  from: number;
  to: number;
  isTruncated: boolean;
}

/** With too much history, it takes the newest. What came before still counts toward the caps, as it really went. */
export async function replayDraft(
  { db }: Context,
  { accountId, line }: Subject,
  draft: Rulebook,
  days: number,
): Promise<PeriodReplay> {
  const to = Date.now();
  const since = to - days * DAY_MS;
  const history = await readHistory(db, accountId, line, since);
  const all = stepsOf(history.events, history.calls);
  const from = Math.max(history.from, affordableFrom(all, draft));
  const steps = all.filter(({ at }) => at >= from);
  const tally = await tallyBefore(db, accountId, line, from);
  return { ...replay(draft, tally, steps), from, to, isTruncated: from > since };
}
