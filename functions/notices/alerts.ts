import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { ANOMALY_DEFAULTS } from "../../core/notices/alerts.ts";
import { alertsOf, createAlert, editAlert, findAlert, removeAlert } from "../../services/notices/alerts.ts";
import { route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";
import { Alert, AlertEdit, NewAlert, presentAlert, RULE_OF, ruleFrom } from "./alert-shapes.ts";

const PATH = "/api/v1/spend/alerts";
const params = z.object({ id: z.string() });
const reads = {
  body: { class: "setting", use: "Sets the alert.", kept: "In spend_alerts and audit." },
} as const;
const OneAlert = z.object({ data: Alert });

const create = route({
  method: "post",
  path: PATH,
  summary: "Add an alert on spending, on the share of a budget or on the balance",
  access: "manage_account",
  reads,
  body: NewAlert,
  reply: OneAlert,
  status: 201,
  async handle({ ctx, caller, body }) {
    const { kind, enabled } = body;
    const { key_hash = null, team_id = null } = body.kind === "low_balance" ? {} : body;
    const defaults = {
      window: null,
      amountPico: null,
      percent: null,
      ...(kind === "anomaly" && ANOMALY_DEFAULTS),
    };
    const order = { ...defaults, ...ruleFrom(body), kind, enabled, keyHash: key_hash, teamId: team_id };
    return { data: presentAlert(await createAlert(ctx, caller, order)) };
  },
});

const list = route({
  method: "get",
  path: PATH,
  summary: "List the alerts",
  access: "read_account",
  reply: pageOf(Alert),
  handle: async ({ ctx, caller }) => whole((await alertsOf(ctx, caller.accountId)).alerts.map(presentAlert)),
});

const edit = route({
  method: "patch",
  path: `${PATH}/{id}`,
  summary: "Change an alert's level, or switch it on or off",
  access: "manage_account",
  params,
  reads,
  body: AlertEdit,
  reply: OneAlert,
  async handle({ ctx, caller, params, body }) {
    const alert = await findAlert(ctx, caller.accountId, params.id);
    const param = Object.keys(body).find(
      (name) => name !== "enabled" && !(name in RULE_OF[alert.kind].shape),
    );
    if (param)
      fail("invalid_request", `${param}: an alert of kind ${alert.kind} has no such field. Leave it out.`, {
        param,
      });
    return { data: presentAlert(await editAlert(ctx, caller, alert, ruleFrom(body))) };
  },
});

const remove = route({
  method: "delete",
  path: `${PATH}/{id}`,
  summary: "Delete an alert",
  access: "manage_account",
  params,
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await removeAlert(ctx, caller, params.id);
    return { deleted: true as const };
  },
});

export const alertRoutes = [create, list, edit, remove];
