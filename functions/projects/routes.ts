import * as z from "zod";
import type { ProjectState } from "../../core/account/book.ts";
import { projectRoom } from "../../core/account/caps.ts";
import { spentIn } from "../../core/account/spend.ts";
import { Usd } from "../../core/money/amounts.ts";
import { type Pico, usdNumber } from "../../core/money/pico.ts";
import { ProjectName } from "../../core/projects/name.ts";
import { decideAt } from "../../services/accounts/client.ts";
import type { Context } from "../../services/context.ts";
import type { KeyHolder } from "../../services/keys/api-keys.ts";
import { route } from "../route.ts";
import { Paging, pageOf, usdOrNull } from "../shapes.ts";

const PATH = "/api/v1/projects/{name}/budget";
const params = z.object({ name: ProjectName });

const Project = z.object({
  name: z.string(),
  budget_usd: z.number().nullable().describe("For each UTC month."),
  spent_usd: z.number().describe("This month."),
  spent_pico: z.string().describe("`spent_usd`, exactly, in 1e-12 USD."),
  remaining_usd: z.number().nullable().describe("After the holds of calls in progress."),
});
const OneProject = z.object({ data: Project });

function present(project: ProjectState): z.input<typeof Project> {
  const now = Date.now();
  const spentPico = spentIn(project.spend, "monthly", now);
  return {
    name: project.name,
    budget_usd: usdOrNull(project.budgetPico),
    spent_usd: usdNumber(spentPico),
    spent_pico: String(spentPico),
    remaining_usd: usdOrNull(projectRoom(project, now)),
  };
}

async function save(ctx: Context, { accountId, keyHash }: KeyHolder, name: string, budgetPico: Pico | null) {
  return { data: present(await decideAt(ctx, accountId, "setProjectBudget", name, budgetPico, keyHash)) };
}

const listProjects = route({
  method: "get",
  path: "/api/v1/projects",
  summary: "List the projects that have a budget, or a charge this month",
  access: "read_account",
  query: Paging.extend({ cursor: ProjectName.or(z.literal("")).default("") }),
  reply: pageOf(Project),
  async handle({ ctx, caller, query }) {
    const { projects, nextCursor } = await decideAt(
      ctx,
      caller.accountId,
      "listProjects",
      query.cursor,
      query.limit,
    );
    return { data: projects.map(present), next_cursor: nextCursor };
  },
});

const getBudget = route({
  method: "get",
  path: PATH,
  summary: "Read a project's budget and this month's spending",
  access: "read_account",
  params,
  reply: OneProject,
  handle: async ({ ctx, caller, params }) => ({
    data: present(await decideAt(ctx, caller.accountId, "readProject", params.name)),
  }),
});

const putBudget = route({
  method: "put",
  path: PATH,
  summary: "Set a project's monthly budget",
  access: "manage_account",
  params,
  reads: {
    body: {
      class: "setting",
      use: "Sets the budget.",
      kept: "With the project's name, in project_budgets, audit and Account.projects.",
    },
  },
  body: z.strictObject({
    budget_usd: Usd.nullable().describe("0 stops its paid calls. Null removes the budget."),
  }),
  reply: OneProject,
  handle: ({ ctx, caller, params, body }) => save(ctx, caller, params.name, body.budget_usd),
});

const deleteBudget = route({
  method: "delete",
  path: PATH,
  summary: "Remove a project's budget",
  access: "manage_account",
  params,
  reply: OneProject,
  handle: ({ ctx, caller, params }) => save(ctx, caller, params.name, null),
});

export const projectRoutes = [listProjects, getBudget, putBudget, deleteBudget];
