import type { Book, KeyState, ProjectState, TeamState } from "../account/book.ts";
import { keyLeft } from "../account/caps.ts";
import { type Period, periodStart, spentIn } from "../account/spend.ts";
import { lineOf } from "../keys/settings.ts";
import { formatUsd, type Pico } from "../money/pico.ts";
import { DAY_MS, isoTime } from "../time.ts";
import { ACCOUNT, type Alert, PERIOD_OF, subjectOf } from "./alerts.ts";
import { type Days, spentBetween } from "./days.ts";
import { type Draft, draft } from "./notice.ts";

const PROJECT_PERCENT = 80;
const USUAL_DAYS = 7;

/** An account at one place in its journal, and those of its meters that are to be looked at. */
export interface Scene {
  book: Book;
  days: Days;
  at: number;
  keys: KeyState[];
  teams: TeamState[];
  projects: ProjectState[];
}

/** Something that is so, and is worth a notice at the moment when it becomes so. */
export interface Condition {
  name: string;
  tell(): Draft;
}

export function conditionsOf(scene: Scene, alert: Alert): Condition[] {
  if (alert.kind === "low_balance") return lowBalance(scene, alert);
  if (alert.kind === "budget_pct") return shares(scene, alert);
  const spender = spenderOf(scene, alert);
  if (!spender) return [];
  return alert.kind === "threshold" ? threshold(scene, alert, spender) : anomaly(scene, alert, spender);
}

/** Those of the alerts, and those of projects, which need none. */
export function conditionsIn(scene: Scene, alerts: Alert[]): Condition[] {
  const ofAlerts = alerts.flatMap((alert) => conditionsOf(scene, alert));
  return [...ofAlerts, ...scene.projects.flatMap((project) => projectShare(scene, project))];
}

interface Spender {
  key_hash: string | null;
  team_id: string | null;
}

const keyAsSpender = ({ settings }: KeyState): Spender => ({
  key_hash: settings.hash,
  team_id: settings.teamId,
});
const teamAsSpender = ({ settings }: TeamState): Spender => ({ key_hash: null, team_id: settings.id });

function spenderOf({ keys, teams }: Scene, { keyLine, teamId }: Alert): Spender | undefined {
  if (keyLine) return keys.filter(({ settings }) => lineOf(settings) === keyLine).map(keyAsSpender)[0];
  if (teamId) return teams.filter(({ settings }) => settings.id === teamId).map(teamAsSpender)[0];
  return { key_hash: null, team_id: null };
}

function reaches(spentPico: Pico, percent: number, wholePico: Pico): boolean {
  return spentPico > 0n && spentPico * 100n >= wholePico * BigInt(percent);
}

function threshold({ days, at }: Scene, alert: Alert, spender: Spender): Condition[] {
  const [window, thresholdPico] = [alert.window ?? "day", alert.amountPico ?? 0n];
  const start = periodStart(PERIOD_OF[window], at);
  const spentPico = spentBetween(days, subjectOf(alert), start);
  if (spentPico < thresholdPico) return [];
  const tell = () =>
    draft(
      "spend_threshold",
      { cause: [alert.id, window, start, thresholdPico], at, teamId: spender.team_id },
      {
        alert_id: alert.id,
        ...spender,
        window,
        period_start: isoTime(start),
        spent_usd: formatUsd(spentPico),
        threshold_usd: formatUsd(thresholdPico),
      },
    );
  return [{ name: alert.id, tell }];
}

function anomaly({ days, at }: Scene, alert: Alert, spender: Spender): Condition[] {
  const [today, percent] = [periodStart("daily", at), alert.percent ?? 0];
  const spentPico = spentBetween(days, subjectOf(alert), today);
  if (spentPico < (alert.amountPico ?? 0n)) return [];
  const earlierPico = spentBetween(days, subjectOf(alert), today - USUAL_DAYS * DAY_MS, today);
  if (!reaches(spentPico * BigInt(USUAL_DAYS), percent, earlierPico)) return [];
  const tell = () =>
    draft(
      "spend_anomaly",
      { cause: [alert.id, today, percent, alert.amountPico ?? 0n], at, teamId: spender.team_id },
      {
        alert_id: alert.id,
        ...spender,
        period_start: isoTime(today),
        spent_usd: formatUsd(spentPico),
        usual_usd: formatUsd(earlierPico / BigInt(USUAL_DAYS)),
        multiplier: percent / 100,
      },
    );
  return [{ name: alert.id, tell }];
}

function lowBalance({ book: { balancePico, seq }, at }: Scene, { id, amountPico }: Alert): Condition[] {
  if (amountPico === null || balancePico >= amountPico) return [];
  const tell = () =>
    draft(
      "low_balance",
      { cause: [id, seq], at },
      { alert_id: id, balance_usd: formatUsd(balancePico), threshold_usd: formatUsd(amountPico) },
    );
  return [{ name: id, tell }];
}

interface Budget {
  subject: string;
  spender: Spender;
  reset: Period | null;
  spentPico: Pico;
  budgetPico: Pico;
}

/** Holds are left out: they are worst cases, and most of each comes back. */
function budgetsIn({ keys, teams, at }: Scene): Budget[] {
  const ofKeys = keys.flatMap((key) => {
    const { limitPico: budgetPico, limitReset: reset } = key.settings;
    if (budgetPico === null) return [];
    const spentPico = budgetPico - (keyLeft({ ...key, heldPico: 0n, byokHeldPico: 0n }, at) ?? 0n);
    return { subject: lineOf(key.settings), spender: keyAsSpender(key), reset, spentPico, budgetPico };
  });
  const ofTeams = teams.flatMap((team) => {
    const { id: subject, budgetPico, budgetReset: reset } = team.settings;
    if (budgetPico === null) return [];
    return {
      subject,
      spender: teamAsSpender(team),
      reset,
      spentPico: spentIn(team.spend, reset, at),
      budgetPico,
    };
  });
  return [...ofKeys, ...ofTeams];
}

function shares(scene: Scene, alert: Alert): Condition[] {
  const [{ at }, pct, watched] = [scene, alert.percent ?? 0, subjectOf(alert)];
  return budgetsIn(scene)
    .filter(({ subject }) => watched === ACCOUNT || watched === subject)
    .filter(({ spentPico, budgetPico }) => reaches(spentPico, pct, budgetPico))
    .map(({ subject, spender, reset, spentPico, budgetPico }) => ({
      name: `${alert.id} ${subject}`,
      tell() {
        const cause = [alert.id, pct, subject, budgetPico, reset ? periodStart(reset, at) : 0];
        const amounts = { spent_usd: formatUsd(spentPico), budget_usd: formatUsd(budgetPico) };
        const data = { alert_id: alert.id, ...spender, pct, reset, ...amounts };
        return draft("budget_share", { cause, at, teamId: spender.team_id }, data);
      },
    }));
}

function projectShare({ at }: Scene, { name, budgetPico, spend }: ProjectState): Condition[] {
  const spentPico = spentIn(spend, "monthly", at);
  if (budgetPico === null || !reaches(spentPico, PROJECT_PERCENT, budgetPico)) return [];
  const start = periodStart("monthly", at);
  const tell = () =>
    draft(
      "project_budget",
      { cause: [name, start, budgetPico], at },
      {
        project: name,
        period_start: isoTime(start),
        spent_usd: formatUsd(spentPico),
        budget_usd: formatUsd(budgetPico),
      },
    );
  return [{ name: `project ${name}`, tell }];
}
