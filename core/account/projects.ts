import type { Pico } from "../money/pico.ts";
import { asActor } from "./access.ts";
import type { Book, KeyState, ProjectState } from "./book.ts";
import { type Actor, type Change, type Decision, decided, type Refusal, refused } from "./journal.ts";
import { NO_SPEND, spentIn } from "./spend.ts";

/** Those that have a budget, or a call this month. */
const MAX_PROJECTS = 5000;

export function findProject(book: Book, name: string): ProjectState {
  return book.projects.get(name) ?? { name, budgetPico: null, heldPico: 0n, spend: NO_SPEND };
}

/** A key's own project always has room, so that one caller's labels cannot stop another's calls. */
export function checkProjectRoom(
  book: Book,
  { settings }: KeyState,
  name: string | undefined,
): Refusal | null {
  if (name === undefined || name === settings.project) return null;
  if (book.projects.size < MAX_PROJECTS || book.projects.has(name)) return null;
  const message = `An account can use ${MAX_PROJECTS} projects in a month. Use one of those, which GET /api/v1/projects lists.`;
  return refused("conflict", message, { param: "X-Waybill-Project" });
}

/** What a project has already spent this month counts against a new budget. */
export function setProjectBudget(
  book: Book,
  name: string,
  budgetPico: Pico | null,
  actor: Actor,
  now: number,
): Decision<ProjectState> {
  return asActor(book, actor, "manage_account", now, () => {
    const project = findProject(book, name);
    if (project.budgetPico === budgetPico) return decided(project);
    const budgets = [...book.projects.values()].filter((other) => other.budgetPico !== null);
    // Labels that callers made up must not keep the owner from setting a budget.
    if (project.budgetPico === null && budgets.length >= MAX_PROJECTS)
      return refused("conflict", `An account can have ${MAX_PROJECTS} project budgets. Remove one first.`);
    return decided({ ...project, budgetPico }, { type: "project_saved", name, budgetPico, actor });
  });
}

export function readProject(book: Book, name: string, _now: number): Decision<ProjectState> {
  return decided(findProject(book, name));
}

export function listProjects(book: Book, cursor: string, limit: number, _now: number) {
  const rest = [...book.projects.keys()].filter((name) => name > cursor).sort();
  const projects = rest.slice(0, limit).map((name) => findProject(book, name));
  return decided({ projects, nextCursor: rest.length > limit ? (rest[limit - 1] ?? null) : null });
}

/** Drops the projects that nothing would be decided by. The ledger has their past. */
export function forgetProjects(book: Book, now: number): Decision<null> {
  const changes = [...book.projects.values()]
    .filter(({ budgetPico, heldPico }) => budgetPico === null && heldPico === 0n)
    .filter(({ spend }) => spentIn(spend, "monthly", now) === 0n)
    .map(({ name }): Change => ({ type: "project_forgotten", name }));
  return { kind: "decided", value: null, changes };
}
