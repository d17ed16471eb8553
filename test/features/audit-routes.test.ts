import { describe, expect, onTestFinished, test } from "vitest";
import { sha256Hex } from "../../core/sha256.ts";
import { listings } from "../../db/schema/facilitator.ts";
import { incidents } from "../../db/schema/incidents.ts";
import { invoices } from "../../db/schema/settlement.ts";
import { ROUTES } from "../../functions/routes.ts";
import { APPROVALS, askFor } from "../support/agents.ts";
import { clientOf } from "../support/client.ts";
import { startSlack } from "../support/courier/slack.ts";
import { personAt } from "../support/passkey.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";
import { insertSample } from "../support/rows.ts";
import { useGatewayWithBot } from "../support/telegram.ts";

const { gateway, telegram } = await useGatewayWithBot({ variables: { ALLOW_LOOPBACK: "true" } });

const exportOf = async (account) => (await account.request("GET", "/api/v1/audit")).json;

describe("every route that changes something", () => {
  const PRICES = { data: [{ id: "listed", pricing: { prompt: "0.1", completion: "0.1" } }] };
  const SCHEDULE = { name: "made", prompt: "Hello", max_cost_usd: "1", cadence: { type: "hourly" } };
  const MOVE = { amount_usd: "1", reference: "one" };
  /** In an order in which each has something to change. */
  const GUEST = { name: "Guest", role: "dev" };
  const answering =
    (verb, model, body) =>
    async ({ account, agent }) =>
      account.request("POST", `${APPROVALS}/${await askFor(agent, model, { user: verb })}/${verb}`, body);
  async function usingTheBot(made) {
    await (await telegram.linked(made.account)).say(made.account.key);
    const reply = await made.account.request("GET", "/api/v1/telegram/links");
    made.links = reply.json.data[0].id;
    return reply;
  }
  const changes = ({ url, model }, slack = {}) => [
    ["post /admin/accounts", { credit_usd: "0" }, "account.opened"],
    ["post /admin/accounts/{id}/credits", MOVE, "balance.credited"],
    ["post /admin/accounts/{id}/adjustments", { ...MOVE, reference: "two" }, "balance.adjusted"],
    ["post /admin/accounts/{id}/keys", { name: "second" }, "key.created"],
    ["put /admin/settings", { margin_bps: 1 }, "settings.saved"],
    ["put /admin/telegram/webhook", undefined, "bot.registered"],
    ["post /admin/relays", { name: "made" }, "relay.created"],
    ["delete /admin/relays/{id}", undefined, "relay.revoked"],
    [
      "put /admin/providers/{id}",
      { preset: "openai", base_url: url, api_key: PROVIDER_KEY },
      "provider.saved",
    ],
    ["post /admin/providers/{id}/sync", undefined, "provider.synced"],
    ["post /admin/providers/{id}/prices", PRICES, "provider.prices_imported"],
    ["post /admin/providers/{id}/demote", undefined, "provider.demoted"],
    ["post /admin/providers/{id}/promote", undefined, "provider.promoted"],
    ["delete /admin/providers/{id}/prices", undefined, "provider.prices_cleared"],
    ["post /api/v1/keys", { name: "made" }, "key.created"],
    ["post /api/v1/byok", { provider: "audited", key: PROVIDER_KEY }, "byok.created"],
    ["patch /api/v1/byok/{id}", { name: "edited" }, "byok.edited"],
    ["delete /api/v1/byok/{id}", undefined, "byok.deleted"],
    ["put /api/v1/business-details", { name: "Example Ltd" }, "business.saved"],
    ["post /api/v1/schedules", { ...SCHEDULE, model }, "schedule.created"],
    ["patch /api/v1/schedules/{id}", { name: "edited" }, "schedule.edited"],
    ["delete /api/v1/schedules/{id}", undefined, "schedule.deleted"],
    ["post /api/v1/spend/alerts", { kind: "budget_pct", pct: 50 }, "alert.created"],
    ["patch /api/v1/spend/alerts/{id}", { pct: 60 }, "alert.edited"],
    ["delete /api/v1/spend/alerts/{id}", undefined, "alert.deleted"],
    ["put /api/v1/notifications/preferences", { quiet_hours: null }, "notices.preferences_saved"],
    ["post /api/v1/webhooks", { url, enabled: false }, "webhook.created"],
    ["patch /api/v1/webhooks/{id}", { name: "edited" }, "webhook.edited"],
    ["post /api/v1/webhooks/{id}/rotate", undefined, "webhook.secret_rotated"],
    ["delete /api/v1/webhooks/{id}", undefined, "webhook.deleted"],
    ["post /telegram/webhook", usingTheBot, ["telegram.linked", "key.given_to_telegram"]],
    [
      "delete /api/v1/telegram/links/{id}",
      ({ account, links }) => account.request("DELETE", `/api/v1/telegram/links/${links}`),
      "telegram.unlinked",
    ],
    ["patch /api/v1/keys/{hash}", { name: "edited" }, "key.edited"],
    ["put /api/v1/routes/{slug}", { models: [model] }, "route.saved"],
    ["delete /api/v1/routes/{slug}", undefined, "route.deleted"],
    ["put /api/v1/presets/{name}", { models: [model] }, "preset.saved"],
    ["put /api/v1/presets/{name}", { models: [model], system: "Be brief." }, "preset.saved"],
    ["post /api/v1/presets/{name}/rollback", { version: 1 }, "preset.rolled_back"],
    ["delete /api/v1/presets/{name}/versions/{version}", undefined, "preset.version_deleted"],
    ["delete /api/v1/presets/{name}", undefined, "preset.deleted"],
    ["put /api/v1/keys/{hash}/routing", { provider: { zdr: true } }, "key.routing_set"],
    ["delete /api/v1/keys/{hash}/routing", undefined, "key.routing_set"],
    ["put /api/v1/keys/{hash}/guardrails", { max_input_chars: 1000 }, "key.guardrails_set"],
    ["delete /api/v1/keys/{hash}/guardrails", undefined, "key.guardrails_set"],
    ["put /api/v1/keys/{hash}/tracing", { type: "otlp", endpoint: url }, "key.tracing_set"],
    ["patch /api/v1/keys/{hash}/tracing", { include_content: true }, "key.tracing_set"],
    ["delete /api/v1/keys/{hash}/tracing", undefined, "key.tracing_set"],
    ["put /api/v1/agents/{key_hash}/policy", {}, "agent.rulebook_saved"],
    ["delete /api/v1/agents/{key_hash}/policy", undefined, "agent.rulebook_removed"],
    ["post /api/v1/agents/{key_hash}/policy/restore", { sha256: sha256Hex("{}") }, "agent.rulebook_saved"],
    ["patch /api/v1/agents/{key_hash}", { quiet_after_hours: 1 }, "agent.edited"],
    ["post /api/v1/agents/{key_hash}/track-records", {}, "agent.track_record_issued"],
    ["put /api/v1/agents/{key_hash}/profile", { name: "Scout" }, "agent.profile_published"],
    ["delete /api/v1/agents/{key_hash}/profile", undefined, "agent.profile_withdrawn"],
    ["post /api/v1/agents/{key_hash}/kill", undefined, "agent.stopped"],
    ["post /api/v1/agents/resume-all", undefined, "agent.resumed"],
    ["post /api/v1/agents/stop-all", undefined, "agent.stopped"],
    ["post /api/v1/agents/{key_hash}/resume", undefined, "agent.resumed"],
    ["post /api/v1/agents/{key_hash}/duplicate", undefined, ["key.created", "agent.rulebook_saved"]],
    ["put /api/v1/agents/{key_hash}/policy", { approval: { above_usd: 0 } }, "agent.rulebook_saved"],
    ["post /api/v1/agents/approvals/{id}/approve", answering("approve", model), "approval.approved"],
    ["post /api/v1/agents/approvals/{id}/deny", answering("deny", model), "approval.denied"],
    [
      "post /api/v1/agents/approvals/{id}/approve-and-allow",
      answering("approve-and-allow", model, { sha256: sha256Hex('{"approval":{"above_usd":0}}') }),
      ["approval.approved", "agent.rulebook_saved"],
    ],
    ["post /api/v1/playbooks", { name: "made", policy: {} }, "playbook.saved"],
    ["patch /api/v1/playbooks/{id}", { policy: { on_breach: "kill" } }, "playbook.saved"],
    ["post /api/v1/playbooks/{id}/restore", { sha256: sha256Hex("{}") }, "playbook.saved"],
    [
      "put /api/v1/agents/{key_hash}/playbook",
      ({ account, agents, playbooks }) =>
        account.request("PUT", `/api/v1/agents/${agents}/playbook`, { playbook_id: playbooks }),
      "agent.rulebook_saved",
    ],
    [
      "delete /api/v1/playbooks/{id}",
      ({ account, playbooks }) => account.request("DELETE", `/api/v1/playbooks/${playbooks}?detach=true`),
      ["agent.edited", "playbook.deleted"],
    ],
    ["post /api/v1/keys/{hash}/rotate", { grace: "1h" }, "key.rotated"],
    ["delete /api/v1/keys/{hash}", undefined, "key.deleted"],
    ["put /api/v1/projects/{name}/budget", { budget_usd: 1 }, "project.budget_set"],
    ["delete /api/v1/projects/{name}/budget", undefined, "project.budget_set"],
    ["patch /api/v1/apps/{id}", { listed: true }, "app.edited"],
    ["post /api/v1/teams", { name: "made" }, "team.created"],
    ["patch /api/v1/teams/{team}", { name: "edited" }, "team.edited"],
    ["post /api/v1/teams/{team}/invites", GUEST, "invite.created"],
    ["delete /api/v1/teams/{team}/invites/{id}", undefined, "invite.withdrawn"],
    ["post /api/v1/teams/{team}/invites", GUEST, "invite.created"],
    [
      "post /api/v1/passkeys/join",
      ({ person, code }) => person.join(code),
      ["member.joined", "member.signed_in"],
    ],
    ["delete /api/v1/sign-ins/{id}", undefined, "member.signed_out"],
    ["patch /api/v1/teams/{team}/members/{id}", { role: "viewer" }, "member.edited"],
    ["post /api/v1/passkeys/sign-in", ({ person }) => person.signIn(), "member.signed_in"],
    ["delete /api/v1/teams/{team}/members/{id}", undefined, ["member.removed", "member.signed_out"]],
    ["delete /api/v1/teams/{team}", undefined, "team.deleted"],
    ["put /admin/settlement/providers/{id}", { method: "invoice" }, "settlement.terms_saved"],
    ["delete /admin/settlement/providers/{id}", undefined, "settlement.terms_ended"],
    [
      "put /admin/settlement/royalties/{model}",
      { method: "invoice", royalty_bps: 1 },
      "settlement.terms_saved",
    ],
    ["delete /admin/settlement/royalties/{model}", undefined, "settlement.terms_ended"],
    ["post /admin/settlement/invoices/{id}/paid", { reference: "wire" }, "settlement.invoice_paid"],
    ["post /admin/incidents/{id}/dismiss", undefined, "incident.dismissed"],
    ["post /admin/incidents", { title: "Slow", message: "Looking." }, "incident.published"],
    ["post /admin/incidents/{id}/updates", { status: "resolved", message: "Over." }, "incident.published"],
    [
      "put /admin/courier/connections/{id}",
      { platform: "slack", bot_token: slack.token, signing_secret: slack.secret, api_url: slack.url },
      "courier.connection_saved",
    ],
    [
      "put /admin/courier/bindings/{id}",
      { connection: "team", channel: slack.channel, agent: { kind: "a2a", url } },
      "courier.binding_saved",
    ],
    ["delete /admin/facilitator/listings/{id}", undefined, "listing.removed"],
    ["delete /admin/courier/feedback/{user_id}", undefined, "courier.votes_erased"],
    ["delete /admin/courier/bindings/{id}", undefined, "courier.binding_deleted"],
    ["delete /admin/courier/connections/{id}", undefined, "courier.connection_deleted"],
    ["delete /admin/providers/{id}", undefined, "provider.deleted"],
  ];
  const EXEMPT = [
    // These only read.
    "post /api/v1/wallets/challenge",
    "post /api/v1/wallets/sign-in/challenge",
    "post /api/v1/passkeys/join/options",
    "post /api/v1/passkeys/sign-in/options",
    "post /api/show",
    "post /api/v1/agents/{key_hash}/dry-run",
    "post /api/v1/agents/{key_hash}/replay",
    "post /api/v1/agents/{key_hash}/certificates",
    "post /api/v1/agents/certificates/verify",
    "post /api/v1/receipts/verify",
    "post /admin/echo",
    // This needs a restore, and its entry is checked in test/postgres/backup.test.ts.
    "post /admin/restore/release",
    // A cosignature is its own record, a job audits its own changes, and a sign-up starts a chain of its own.
    "post /api/v1/sign-up",
    "post /tlog/cosignatures",
    "post /admin/jobs/{name}/run",
    // Calls and tokens have the ledger.
    "post /api/v1/schedules/{id}/run",
    "post /.well-known/ohttp-gateway",
    "post /api/v1/tokens/exchange",
    "post /api/v1/tokens/status",
    "post /api/v1/deposits/check",
    // What an agent does is in its own record.
    "post /mcp",
    "post /api/v1/sessions",
    "delete /api/v1/sessions/{id}",
    "post /api/v1/guard/decisions",
    "post /api/v1/guard/decisions/{id}/outcome",
    // A thread audits its answers, stops and votes after the reply. See the courier's tests.
    "post /courier/slack/{connection}/events",
    "post /courier/slack/{connection}/interactions",
    // These need a chain, and their entries are checked in the tests of wallets, withdrawals and deposits.
    "post /api/v1/wallets",
    "delete /api/v1/wallets/{address}",
    "post /api/v1/wallets/sign-in",
    "post /api/v1/withdrawals",
    "post /admin/payouts/{id}/cancel",
    "post /admin/treasury/rescan",
    // A settlement has its receipt, a float its ledger, and a listing its seller's signature.
    "post /facilitator/verify",
    "post /facilitator/settle",
    "post /facilitator/floats/{pay_to}",
    "post /facilitator/listings",
    // A code changes nothing until it is used.
    "post /api/v1/telegram/codes",
    // These only change what is shown or sent.
    "post /api/v1/inbox/read",
    "post /api/v1/keys/{hash}/tracing/test",
    "delete /api/v1/apps/{id}",
    "post /api/v1/model-watches",
    "delete /api/v1/model-watches/{model}",
    "post /api/v1/webhooks/{id}/test",
    "post /api/v1/webhooks/{id}/deliveries/{notice}/retry",
  ];

  test("has a case here", () => {
    const writers = ROUTES.filter(
      ({ method, access }) => method !== "get" && access !== "call" && access !== "send_batches",
    );
    expect(new Set(writers.map(({ method, path }) => `${method} ${path}`))).toEqual(
      new Set([...changes({}).map(([route]) => route), ...EXEMPT]),
    );
  });

  test("leaves its entry, in the order of the changes", async () => {
    const provider = await startProvider();
    onTestFinished(provider.close);
    const slack = await startSlack();
    onTestFinished(slack.close);
    provider.model = (await gateway.offer()).model;
    const { head } = (await gateway.admin.request("GET", "/admin/audit")).json;
    const made = {
      providers: "audited",
      projects: "site",
      routes: "fast",
      presets: "brief",
      versions: 1,
      incidents: "inc_seen",
      royalties: encodeURIComponent(provider.model),
      invoices: `inv-${"0".repeat(32)}`,
      connections: "team",
      bindings: "ops",
      feedback: "U0VOTER",
      listings: `lst-${"0".repeat(32)}`,
      person: personAt(gateway),
    };
    await insertSample(gateway.db, incidents, { id: made.incidents, status: "suggested" });
    await insertSample(gateway.db, listings, { id: made.listings });
    const unpaid = { id: made.invoices, payee_id: "provider:audited", payout_id: null, paid_at: null };
    await insertSample(gateway.db, invoices, unpaid);
    let account = null;
    for (const [route, body] of changes(provider, slack)) {
      const [method, declared] = route.split(" ");
      const path = declared.replace(/([\w-]+)\/\{\w+\}/g, (_, kind) => `${kind}/${made[kind]}`);
      const client = path.startsWith("/admin") ? gateway.admin : account;
      const reply = await (typeof body === "function"
        ? body(made)
        : client.request(method.toUpperCase(), path, body));
      expect(reply.status, `${route}: ${reply.text}`).toBeLessThan(300);
      const { account_id, key, code, data } = reply.json;
      account ??= clientOf(gateway.url, key);
      made.account = account;
      if (route === "post /api/v1/keys")
        Object.assign(made, { agents: data.hash, agent: clientOf(gateway.url, key) });
      made.accounts ??= account_id;
      if (route === "put /api/v1/business-details") {
        await account.chat(provider.model, {}, { headers: { "x-title": "An app" } });
        made.apps = (await account.data("GET", "/api/v1/apps"))[0].id;
      }
      // What a list's route makes is what later paths name.
      if (method === "post" && !path.startsWith("/admin/accounts"))
        made[path.split("/").at(-1)] = data?.hash ?? data?.id;
      if (code) Object.assign(made, { code, members: data.id });
      made["sign-ins"] = made.join;
      if (route.startsWith("put /admin/providers")) provider.listing = [{ id: "listed" }];
    }
    const actionsOf = (entries) => entries.map(({ action }) => action);
    const isOperators = (action) =>
      /^(provider|settings|settlement|relay|bot|incident|courier|listing)/.test(action);
    const [opened, ...rest] = changes(provider).flatMap(([, , action]) => action);
    expect(actionsOf(await gateway.admin.data("GET", `/admin/audit?cursor=${head.seq}`))).toEqual(
      rest.filter(isOperators),
    );
    expect(actionsOf((await exportOf(account)).data)).toEqual([
      opened,
      "key.created",
      ...rest.filter((action) => !isOperators(action)),
    ]);
  });

  test("refuses a key that was pasted as a provider's id, which the log could never lose", async () => {
    const { error } = await gateway.admin.request("PUT", `/admin/providers/sk-proj-${"aB3".repeat(9)}`, {});
    expect(error.message).toContain("looks like a secret");
  });
});
