import { spendContext, statusOf } from "../agents/approval.ts";
import type { ShownApproval } from "../agents/approvals.ts";
import type { Intent } from "../agents/intent.ts";
import type { AgentView } from "../agents/view.ts";
import { formatUsd, type Pico } from "../money/pico.ts";
import { quoted } from "../text.ts";
import { isoTime } from "../time.ts";

/** What the bot offers in Telegram's own menu, and in its help. */
export const COMMANDS = {
  menu: "Buttons for the commands below",
  balance: "What is left",
  spend: "Today, this week and this month",
  agents: "Each agent's state",
  approvals: "What is waiting for you",
  stop: "Stop an agent: /stop name, or /stop name 2h",
  start: "Resume an agent: /start name",
  stopall: "Stop every agent, or /stopall 2h",
  startall: "Resume those that people stopped",
  link: "Link this chat, with a code from the console",
  unlink: "End this chat's link",
  key: "Give an API key, to talk to a model",
  models: "List the models, or /models word",
  model: "Choose one: /model author/name",
  forget: "Delete that key",
};

export const HELP = [
  "This is a Waybill gateway's bot. Link it to watch your agents, or give it a key to talk to a model.",
  "Telegram can read everything in this chat. The gateway keeps none of its text.",
  "",
  ...Object.entries(COMMANDS).map(([name, does]) => `/${name} – ${does}`),
].join("\n");

export const ANY_COMMAND = new RegExp(String.raw`(?<![\w/])/(?:${Object.keys(COMMANDS).join("|")})\b`, "gi");
export const ANY_QUOTE = /"(?:[^"\\]|\\.)*"/g;

const MAX_NAMED = 8;

export const dollars = (pico: Pico) => `$${formatUsd(pico)}`;

export function moment(ms: number): string {
  return `${isoTime(ms).slice(0, 16).replace("T", " ")} UTC`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function some(names: string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).map(quoted).join(", ") + more;
}

/** An agent chooses these names, so each is quoted, and cannot pass for a line of ours. An action's are never cut short. */
function wishInWords(intent: Intent): string {
  if (intent.kind === "action") {
    const target = intent.target === null ? "" : ` on ${JSON.stringify(intent.target)}`;
    return `take the action ${JSON.stringify(intent.name)}${target}, for ${dollars(intent.amountPico)}`;
  }
  const tools = intent.tools?.length ? `, with the tools ${some(intent.tools)}` : "";
  return `call ${some(intent.models)}${tools}, for up to ${dollars(intent.costPico)}`;
}

export function approvalInWords(approval: ShownApproval, decider: string | undefined, now: number): string {
  const by = decider === undefined ? "" : ` by ${quoted(decider)}`;
  const state = {
    pending: `It expires at ${moment(approval.expiresAt)}.`,
    approved: `Approved${by}.`,
    used: `Approved${by}.`,
    denied: `Denied${by}.`,
    expired: "Expired.",
  }[statusOf(approval, now)];
  const asks = `The agent ${quoted(approval.agentName)} asks to ${wishInWords(approval.intent)}.`;
  return [asks, spendContext(approval), state].join("\n");
}

export function agentInWords({ name, state, stop, windows }: AgentView): string {
  const until = stop?.until ? ` until ${moment(stop.until)}` : "";
  const day = windows.find(({ window }) => window === "day");
  const cap = day && day.capPico !== null ? ` of ${dollars(day.capPico)}` : "";
  const spent = day ? `, ${dollars(day.spentPico)}${cap} in 24 hours` : "";
  return `${quoted(name)}: ${state.replace("_", " ")}${until}${spent}`;
}
