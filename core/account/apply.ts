import { applyRuling, applyToAgents, editTally, isAboutAgents } from "../agents/apply.ts";
import { tallyCharge } from "../agents/tally.ts";
import { upstreamPico } from "../byok/own-key.ts";
import { type KeySettings, lineOf } from "../keys/settings.ts";
import type { Pico } from "../money/pico.ts";
import { type Book, type Hold, type KeyState, type Meter, type Purses, sessionOf } from "./book.ts";
import type { Change, Entry, MoneyChange, SettingChange } from "./journal.ts";
import { findProject } from "./projects.ts";
import { correctUse, countUse } from "./rates.ts";
import { addSpend, NO_SPEND } from "./spend.ts";

const UNUSED = { heldPico: 0n, spend: NO_SPEND };

/** Numbers a change and applies it. */
export function record(book: Book, change: Change, now: number): Entry {
  const entry = { seq: book.seq + 1, at: now, change };
  apply(book, entry);
  return entry;
}

/** The only writer of a book. It decides nothing, so replaying a journal always gives the same book. */
export function apply(book: Book, { seq, at, change }: Entry): void {
  if (seq !== book.seq + 1) throw new RangeError("journal entry out of order");
  book.seq = seq;
  book.clock = at;
  if (isAboutMoney(change)) applyMoney(book, change, at);
  else if (isAboutAgents(change)) applyToAgents(book, change, at);
  else applySetting(book, change);
}

function isAboutMoney(change: Change): change is MoneyChange {
  return /^(hold|tokens|balance)_/.test(change.type);
}

function applyMoney(book: Book, change: MoneyChange, at: number): unknown {
  switch (change.type) {
    case "balance_moved":
      book.balancePico += change.movement.amountPico;
      return book.movements.set(change.movement.reference, change.movement);
    case "balance_posted":
      book.balancePico += change.move.amountPico;
      return;
    case "hold_opened":
      putHold(book, change.hold);
      if (change.ruling) applyRuling(book, change.ruling, at);
      return editKey(book, change.hold, (key) => ({ recent: countUse(key, at, 1, change.hold.tokens) }));
    case "hold_resized": {
      const { amountPico, expiresAt } = change;
      return putHold(book, {
        ...takeHold(book, change.id),
        amountPico,
        expiresAt,
        expired: false,
        isTrimmed: true,
      });
    }
    case "hold_settled": {
      const { id, costPico, usage, byok } = change.generation;
      const hold = takeHold(book, id);
      charge(book, hold, costPico, at);
      const payer = book.keys.get(hold.successor ?? hold.keyHash)?.settings;
      if (payer)
        editTally(book, lineOf(payer), (tally) => tallyCharge(tally, costPico + upstreamPico(byok), at));
      return editKey(book, hold, (key) => ({
        ...(byok && { byokSpend: addSpend(key.byokSpend ?? NO_SPEND, upstreamPico(byok), at) }),
        recent: correctUse(key, hold, usage.prompt + usage.completion, at),
      }));
    }
    case "hold_released": {
      const hold = takeHold(book, change.id);
      return editKey(book, hold, (key) => ({ recent: correctUse(key, hold, 0, at) }));
    }
    case "hold_expired":
      return putHold(book, { ...takeHold(book, change.id), amountPico: 0n, byokPico: 0n, expired: true });
    case "hold_forgotten":
      // Its row is already gone, so a book that was loaded since then does not have it.
      return book.holds.delete(change.id);
    case "tokens_bought":
      charge(book, change, change.amountPico, at);
      return editKey(book, change, (key) => ({ recent: countUse(key, at, 1, 0) }));
    case "tokens_redeemed":
      book.balancePico += change.amountPico;
      return;
    case "tokens_exchanged":
      return takeHold(book, change.id);
  }
}

function applySetting(book: Book, change: SettingChange): unknown {
  switch (change.type) {
    case "key_saved":
    case "key_topped_up":
    case "session_opened":
    case "session_closed":
      return putKey(book, change.key);
    case "top_up_skipped":
      return editKey(book, { keyHash: change.key.hash }, () => ({ lastSkip: change.occasion }));
    case "key_rotated":
      return handOver(book, change.from, change.key, change.replaced);
    case "key_deleted":
    case "sign_in_ended":
    case "session_forgotten":
      return book.keys.delete(change.key.hash);
    case "settings_changed":
      book.settingsVersion = change.version;
      return;
    case "alert_versions_noted":
      book.alertVersions = change.versions;
      return;
    case "team_saved":
      return book.teams.set(change.team.id, {
        ...UNUSED,
        ...book.teams.get(change.team.id),
        settings: change.team,
      });
    case "team_deleted":
      return book.teams.delete(change.team.id);
    case "member_saved":
    case "member_seen":
      return book.members.set(change.member.id, change.member);
    case "member_removed":
      return book.members.delete(change.member.id);
    case "invite_saved":
      return book.invites.set(change.invite.id, change.invite);
    case "invite_withdrawn":
    case "invite_ended":
      return book.invites.delete(change.invite.id);
    case "project_saved":
      return book.projects.set(change.name, {
        ...findProject(book, change.name),
        budgetPico: change.budgetPico,
      });
    case "project_forgotten":
      return book.projects.delete(change.name);
  }
}

function putKey(book: Book, settings: KeySettings): void {
  book.keys.set(settings.hash, { ...UNUSED, recent: [], ...book.keys.get(settings.hash), settings });
}

/** Moves a key's spending, open holds and rules to its successor. */
function handOver(book: Book, from: string, successor: KeySettings, replaced: KeySettings[]): void {
  book.keys.set(successor.hash, { ...UNUSED, recent: [], ...book.keys.get(from), settings: successor });
  for (const settings of replaced) book.keys.set(settings.hash, { ...UNUSED, recent: [], settings });
  const agent = book.agents.get(lineOf(successor));
  if (agent) book.agents.set(agent.line, { ...agent, keyHash: successor.hash });
  for (const hold of book.holds.values()) {
    if ((hold.successor ?? hold.keyHash) === from)
      book.holds.set(hold.id, { ...hold, successor: successor.hash });
  }
}

function putHold(book: Book, hold: Hold): void {
  book.holds.set(hold.id, hold);
  countHold(book, hold, 1n);
}

function takeHold(book: Book, id: string): Hold {
  const hold = book.holds.get(id);
  if (!hold) throw new RangeError("journal entry for an unknown hold");
  book.holds.delete(id);
  countHold(book, hold, -1n);
  return hold;
}

function countHold(book: Book, hold: Hold, sign: 1n | -1n): void {
  const { amountPico, byokPico } = hold;
  book.heldPico += sign * amountPico;
  editMeters(book, hold, ({ heldPico }) => ({ heldPico: heldPico + sign * amountPico }));
  if (byokPico) editKey(book, hold, (key) => ({ byokHeldPico: (key.byokHeldPico ?? 0n) + sign * byokPico }));
}

function charge(book: Book, purses: Purses, amountPico: Pico, at: number): void {
  book.balancePico -= amountPico;
  book.spentPico += amountPico;
  editMeters(book, purses, ({ spend }) => ({ spend: addSpend(spend, amountPico, at) }));
}

function editMeters(book: Book, purses: Purses, edit: (meter: Meter) => Partial<Meter>): void {
  editKey(book, purses, edit);
  const session = sessionOf(book, purses);
  if (session) book.keys.set(purses.keyHash, { ...session, ...edit(session) });
  const team = purses.teamId && book.teams.get(purses.teamId);
  if (team) book.teams.set(team.settings.id, { ...team, ...edit(team) });
  const project = purses.project && findProject(book, purses.project);
  if (project) book.projects.set(project.name, { ...project, ...edit(project) });
}

/** A key or a team may be deleted while its call runs. The others are then all that is left to update. */
function editKey(
  book: Book,
  { keyHash, successor }: Purses,
  edit: (key: KeyState) => Partial<KeyState>,
): void {
  const key = book.keys.get(successor ?? keyHash);
  if (key) book.keys.set(key.settings.hash, { ...key, ...edit(key) });
}
