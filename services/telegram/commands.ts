import { fail } from "../../core/errors.ts";
import { button, type Reply } from "../../core/telegram/buttons.ts";
import type { Command } from "../../core/telegram/update.ts";
import { ANY_QUOTE, HELP } from "../../core/telegram/words.ts";
import { findLink } from "../../db/queries/telegram.ts";
import { decideAt } from "../accounts/client.ts";
import { offerResume, resume, resumeAll, showAgents, stop, stopAll } from "./agents.ts";
import { askApprover, isWaitingForReader } from "./approvals.ts";
import { chooseModel, forgetKey, showModels } from "./chat-settings.ts";
import { type Linked, linkChat, linkInWords, linkOf, unlink } from "./links.ts";
import { showBalance, showSpend } from "./money.ts";
import type { Visit } from "./visit.ts";

/** Each is a message of its own, and Telegram takes about one a second. */
const MAX_SHOWN_APPROVALS = 5;

type OfLink = (visit: Visit, link: Linked, argument: string) => Promise<Reply | null> | Reply;

/** What a linked chat can ask for, by a command or by a button. The account judges each as its actor's. */
export const OF_LINKS = new Map<string, OfLink>([
  ["menu", (_, link) => menu(link)],
  ["balance", ({ ctx }, link) => showBalance(ctx, link)],
  ["spend", ({ ctx }, link) => showSpend(ctx, link)],
  ["agents", ({ ctx }, link) => showAgents(ctx, link)],
  ["approvals", showApprovals],
  ["stop", ({ ctx }, link, typed) => stop(ctx, link, typed)],
  ["start", ({ ctx }, link, typed) => offerResume(ctx, link, typed)],
  ["resume", ({ ctx }, link, typed) => resume(ctx, link, typed)],
  ["stopall", ({ ctx }, link, duration) => stopAll(ctx, link, duration)],
  ["startall", ({ ctx }, link) => resumeAll(ctx, link)],
  [
    "halt",
    (_, { id }) => ({ text: "Stop every agent?", buttons: [[button(id, "Stop them all", "stopall")]] }),
  ],
]);

const OF_ANYONE = new Map<string, (visit: Visit, argument: string) => Promise<Reply>>([
  ["link", link],
  ["unlink", endLink],
  ["model", chooseModel],
  ["models", showModels],
  ["forget", forgetKey],
]);

export async function obey(visit: Visit, { name, argument }: Command): Promise<Reply | null> {
  // Telegram sends /start when a chat is opened.
  if (name === "start" && !(await findLink(visit.ctx.db, "person", visit.person))) return { text: HELP };
  const ofLink = OF_LINKS.get(name);
  if (ofLink) return ofLink(visit, await linkOf(visit), argument);
  return OF_ANYONE.get(name)?.(visit, argument) ?? { text: HELP };
}

function menu(linked: Linked): Reply {
  const { id } = linked;
  const buttons = [
    [button(id, "Balance", "balance"), button(id, "Spend", "spend")],
    [button(id, "Agents", "agents"), button(id, "Approvals", "approvals")],
    [button(id, "Stop all", "halt")],
  ];
  return { text: linkInWords(linked), buttons, inert: ANY_QUOTE };
}

async function link(visit: Visit, code: string): Promise<Reply> {
  return menu(await linkChat(visit, code));
}

/** It needs no authority, so that a chat can leave an account that has shut it out. */
async function endLink({ ctx, person }: Visit): Promise<Reply> {
  const linked = (await findLink(ctx.db, "person", person)) ?? fail("not_found", "This chat is not linked.");
  await unlink(ctx, linked, linked.actor);
  return { text: "This chat is no longer linked. If you gave it a key, /forget deletes that." };
}

async function showApprovals(visit: Visit, linked: Linked): Promise<Reply | null> {
  const query = { cursor: "", limit: 1000, status: "pending" } as const;
  const { approvals } = await decideAt(visit.ctx, linked.accountId, "listApprovals", query, linked.actor);
  const waiting = approvals.filter(isWaitingForReader).reverse();
  if (waiting.length === 0) return { text: "No approval is waiting for you." };
  for (const approval of waiting.slice(0, MAX_SHOWN_APPROVALS)) await askApprover(visit, linked, approval);
  const rest = waiting.length - MAX_SHOWN_APPROVALS;
  return rest > 0 ? { text: `And ${rest} more. Answer these, and send /approvals again.` } : null;
}
