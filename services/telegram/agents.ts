import type { StopOrder } from "../../core/agents/stops.ts";
import type { AgentView } from "../../core/agents/view.ts";
import { fail } from "../../core/errors.ts";
import { button, type Reply } from "../../core/telegram/buttons.ts";
import { MAX_LISTED } from "../../core/telegram/limits.ts";
import { ANY_QUOTE, agentInWords, counted, moment } from "../../core/telegram/words.ts";
import { quoted } from "../../core/text.ts";
import { parseDuration } from "../../core/time.ts";
import { decideAt } from "../accounts/client.ts";
import type { Context } from "../context.ts";
import type { Linked } from "./links.ts";

/** As much of a key's hash as a button has room for, and the least that a person may name it by. */
const [BUTTON_DIGITS, TYPED_DIGITS] = [32, 8];

const agentsOf = (ctx: Context, link: Linked) => decideAt(ctx, link.accountId, "listAgents", link.actor);

function listed(link: Linked, agents: AgentView[], none: string): Reply {
  if (agents.length === 0) return { text: none, inert: ANY_QUOTE };
  const shown = agents.slice(0, MAX_LISTED);
  const more =
    agents.length > shown.length
      ? [`And ${agents.length - shown.length} more. Name one after /stop or /start.`]
      : [];
  const buttons = shown.map(({ name, keyHash, stop }) => {
    const [text, verb] = stop ? ["Resume", "resume"] : ["Stop", "stop"];
    return [button(link.id, `${text} ${name}`, verb, keyHash.slice(0, BUTTON_DIGITS))];
  });
  return { text: [...shown.map(agentInWords), ...more].join("\n"), buttons, inert: ANY_QUOTE };
}

export async function showAgents(ctx: Context, link: Linked): Promise<Reply> {
  return listed(
    link,
    await agentsOf(ctx, link),
    "There are no agents. A key becomes one when it is given a rulebook.",
  );
}

/** A hash comes first, so that no agent can take another's button by its name. */
function named(agents: AgentView[], typed: string): AgentView[] {
  const wanted = typed.replace(/^["“](.*)["”]$/, "$1").toLowerCase();
  const byHash = agents.filter(({ keyHash }) => wanted.length >= TYPED_DIGITS && keyHash.startsWith(wanted));
  return byHash.length > 0 ? byHash : agents.filter(({ name }) => name.toLowerCase() === wanted);
}

function onlyOne(agents: AgentView[], typed: string): AgentView {
  const [agent, ...others] = named(agents, typed);
  if (!agent) fail("not_found", `There is no agent ${quoted(typed)}. /agents lists them.`);
  if (others.length === 0) return agent;
  const hashes = [agent, ...others].slice(0, MAX_LISTED).map(({ keyHash }) => keyHash.slice(0, TYPED_DIGITS));
  return fail(
    "conflict",
    `Several agents have that name. Use one of these in its place: ${hashes.join(", ")}.`,
  );
}

function orderOf(duration: string): StopOrder {
  if (duration === "") return { reason: null, until: null };
  const ms =
    parseDuration(duration) ??
    fail(
      "invalid_request",
      `${quoted(duration)} is not a duration, such as 30m, 2h or 1d. Nothing was stopped.`,
    );
  return { reason: null, until: Date.now() + ms };
}

const untilInWords = ({ until }: StopOrder) => (until === null ? "" : ` until ${moment(until)}`);

/** `typed` is a name, which a duration may follow. Without one, the agents are offered as buttons. */
export async function stop(ctx: Context, link: Linked, typed: string): Promise<Reply> {
  const agents = await agentsOf(ctx, link);
  if (typed === "")
    return listed(
      link,
      agents.filter((agent) => !agent.stop),
      "No agent is running.",
    );
  const [tail = ""] = named(agents, typed).length > 0 ? [] : (/ \d{1,6} ?[a-z]{1,7}$/i.exec(typed) ?? []);
  const { keyHash: hash, name } = onlyOne(agents, typed.slice(0, typed.length - tail.length).trim());
  const order = orderOf(tail.trim());
  const isChanged = await decideAt(ctx, link.accountId, "stopAgent", { hash, actor: link.actor }, order);
  return {
    text: `${quoted(name)} ${isChanged ? `is stopped${untilInWords(order)}` : "was already stopped"}.`,
    inert: ANY_QUOTE,
  };
}

/** It only offers buttons, since a tap on anyone's t.me link sends /start with words of their choosing. */
export async function offerResume(ctx: Context, link: Linked, typed: string): Promise<Reply> {
  const agents = await agentsOf(ctx, link);
  const one = typed === "" ? null : onlyOne(agents, typed);
  return listed(
    link,
    (one ? [one] : agents).filter((agent) => agent.stop),
    one ? `${quoted(one.name)} is not stopped.` : "No agent is stopped. /menu shows the rest.",
  );
}

export async function resume(ctx: Context, link: Linked, typed: string): Promise<Reply> {
  const { keyHash: hash, name } = onlyOne(await agentsOf(ctx, link), typed);
  const isChanged = await decideAt(ctx, link.accountId, "resumeAgent", { hash, actor: link.actor });
  return { text: `${quoted(name)} ${isChanged ? "is resumed" : "was not stopped"}.`, inert: ANY_QUOTE };
}

export async function stopAll(ctx: Context, link: Linked, duration: string): Promise<Reply> {
  const order = orderOf(duration);
  const stopped = await decideAt(ctx, link.accountId, "stopAll", order, link.actor);
  return {
    text: `Stopped ${counted(stopped.length, "agent")}${untilInWords(order)}. /startall resumes them.`,
  };
}

export async function resumeAll(ctx: Context, link: Linked): Promise<Reply> {
  const resumed = await decideAt(ctx, link.accountId, "resumeAll", link.actor);
  return { text: `Resumed ${counted(resumed.length, "agent")}. One that its rulebook stopped needs /start.` };
}
