import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { checkAudit } from "../../cli/verify/audit.ts";
import { hashedText } from "../../core/audit/chain.ts";
import { DAY_MS, HOUR_MS } from "../../core/time.ts";
import { listings } from "../../db/schema/facilitator.ts";
import { incidents } from "../../db/schema/incidents.ts";
import { invoices } from "../../db/schema/settlement.ts";
import { ROUTES } from "../../functions/routes.ts";
import { APPROVALS, askFor } from "../support/agents.ts";
import { runCli } from "../support/cli.ts";
import { clientOf } from "../support/client.ts";
import { startSlack } from "../support/courier/slack.ts";
import { scratchDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";
import { personAt } from "../support/passkey.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";
import { appendAged, insertSample } from "../support/rows.ts";
import { useGatewayWithBot } from "../support/telegram.ts";

const { gateway, telegram } = await useGatewayWithBot({
  variables: { AUDIT_RETENTION: "48h", ALLOW_LOOPBACK: "true" },
});

const exportOf = async (account, query = "") => (await account.request("GET", `/api/v1/audit${query}`)).json;
const publicKeys = () => gateway.anonymous.data("GET", "/.well-known/jwks.json");
const verdict = async (...pages) =>
  checkAudit(pages, await publicKeys()).then(String, ({ message }) => message);
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

function saved(value, asText = JSON.stringify) {
  const path = join(scratchDir(), "saved.json");
  writeFileSync(path, asText(value));
  return path;
}

describe("the chains", () => {
  test("have every change to an account's keys and credit, as ids and codes", async () => {
    const account = await gateway.account("5");
    const move = (kind, amount_usd) =>
      gateway.admin.data("POST", `/admin/accounts/${account.id}/${kind}`, {
        amount_usd,
        reference: `typed-${kind}`,
      });
    const key = await account.newKey({ name: "typed-name", limit: 2 });
    await key.chat((await gateway.offer()).model);
    await account.data("PATCH", `/api/v1/keys/${key.hash}`, { name: "typed-again", disabled: true });
    await account.data("DELETE", `/api/v1/keys/${key.hash}`);
    await move("credits", "1");
    await move("credits", "1");
    await move("adjustments", "-0.5");

    const page = await exportOf(account);
    const manager = sha256(account.key);
    expect(page.data).toMatchObject([
      { seq: 1, action: "account.opened", actor: "operator", subject: account.id },
      { seq: 2, action: "key.created", actor: "operator", subject: sha256(account.key) },
      { seq: 3, action: "balance.credited", details: { amount_pico: "5000000000000" } },
      {
        seq: 4,
        action: "key.created",
        actor: manager,
        subject: key.hash,
        details: { limit_pico: "2000000000000" },
      },
      {
        seq: 5,
        action: "key.edited",
        actor: manager,
        details: { changed: ["name", "disabled"], disabled: true },
      },
      { seq: 6, action: "key.deleted", actor: manager, subject: key.hash },
      { seq: 7, action: "balance.credited", details: { amount_pico: "1000000000000" } },
      { seq: 8, action: "balance.adjusted", details: { amount_pico: "-500000000000" } },
    ]);
    expect(JSON.stringify(page)).not.toContain("typed");
    expect(await verdict(page)).toContain("is sound: 8 entries");
  });

  test("have every change to providers and settings", async () => {
    const { head } = (await gateway.admin.request("GET", "/admin/audit")).json;
    const provider = await gateway.offer();
    await gateway.admin.data("PUT", "/admin/settings", { margin_bps: 250 });
    await gateway.admin.data("DELETE", `/admin/providers/${provider.id}`);
    await gateway.admin.request("DELETE", "/admin/providers/never-existed");

    const entries = await gateway.admin.data("GET", `/admin/audit?cursor=${head.seq}`);
    expect(entries).toMatchObject([
      { action: "provider.saved", subject: provider.id },
      { action: "settings.saved", details: { margin_bps: 250 } },
      { action: "provider.deleted", subject: provider.id },
    ]);
    expect(JSON.stringify(entries)).not.toContain(provider.origin);
    const { code, stdout } = await runCli(["verify", "audit", "--operator", "--data", gateway.dataDir]);
    expect([code, stdout[0]]).toEqual([0, expect.stringContaining('"operator" is sound')]);
  });

  test("hash as the manual says", async () => {
    const account = await gateway.account("5");
    const [, first, { seq, at, subject, hash }] = (await exportOf(account)).data;
    const body = `{"action":"balance.credited","actor":"operator","details":{"amount_pico":"5000000000000"},"subject":"${subject}"}`;
    expect(hash).toBe(
      sha256(`waybill-audit-v1\n${first.hash}\n${account.id}\n${seq}\n${Date.parse(at)}\n${body}`),
    );
  });

  test("stay in one line when changes race, and when a shipment is repeated", async () => {
    const account = await gateway.account();
    gateway.db.losesAnswers = true;
    await Promise.all(Array.from({ length: 20 }, () => account.newKey()));
    await eventually(() => expect(gateway.logs.join()).toContain("shipping_failed"));
    gateway.db.losesAnswers = false;
    expect(await verdict(await exportOf(account))).toContain("is sound: 23 entries");
  });

  test("come in pages that verify together, and not in part", async () => {
    const account = await gateway.account();
    const first = await exportOf(account, "?limit=2");
    const second = await exportOf(account, `?limit=2&cursor=${first.next_cursor}`);
    expect(await verdict(first, second)).toContain("is sound: 3 entries");
    expect(await verdict(first)).toContain("not whole");
    expect(await verdict(second)).toContain("entry 1 is missing");
  });
});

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
    ["post /api/v1/agents/{key_hash}/policy/restore", { sha256: sha256("{}") }, "agent.rulebook_saved"],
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
      answering("approve-and-allow", model, { sha256: sha256('{"approval":{"above_usd":0}}') }),
      ["approval.approved", "agent.rulebook_saved"],
    ],
    ["post /api/v1/playbooks", { name: "made", policy: {} }, "playbook.saved"],
    ["patch /api/v1/playbooks/{id}", { policy: { on_breach: "kill" } }, "playbook.saved"],
    ["post /api/v1/playbooks/{id}/restore", { sha256: sha256("{}") }, "playbook.saved"],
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
    // A thread audits its answers, stops and votes after the reply. See courier.test.ts.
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

describe("the database", () => {
  beforeAll(() => appendAged(gateway.db, "guarded", [5 * HOUR_MS + DAY_MS, HOUR_MS]));

  test.each([
    "update audit set actor = 'nobody'",
    "delete from audit where chain = 'guarded' and seq = 1",
    "delete from audit where chain = 'guarded' and seq = 2",
    "truncate audit",
    "delete from audit_chains",
  ])("refuses %s", (statement) => expect(gateway.db.sql(statement)).rejects.toThrow("append-only"));

  test("purges nothing under 24 hours old, whatever it is asked", async () => {
    await gateway.db.sql("select audit_purge(now(), 1000)");
    expect(await gateway.db.sql("select seq from audit where chain = 'guarded'")).toEqual([{ seq: "2" }]);
  });
});

test("a purge leaves a checkpoint from which the rest, and later entries, verify", async () => {
  const id = `acct_${"0".repeat(24)}`;
  await gateway.db.sql("insert into accounts (id, created_at) values ($1, now())", id);
  await appendAged(gateway.db, id, [50 * HOUR_MS, 49 * HOUR_MS, 47 * HOUR_MS]);
  const exported = async () => (await gateway.admin.request("GET", `/admin/audit?account_id=${id}`)).json;
  const before = await exported();

  await gateway.admin.data("POST", "/admin/jobs/retention/run");
  await gateway.admin.data("POST", `/admin/accounts/${id}/credits`, { amount_usd: "1", reference: "later" });
  const after = await exported();
  expect(after.checkpoint).toEqual({ seq: 2, hash: before.data[1].hash });
  expect(after.data.map(({ seq }) => seq)).toEqual([3, 4]);
  expect(await verdict(after)).toContain("Entries up to 2 were purged");
  expect(after.retention_seconds).toBe(172_800);

  const begun = { ...before, data: before.data.slice(0, 1), next_cursor: "1" };
  expect(await verdict(begun, after)).toContain("purged between two pages");
  const kept = { ...after, retention_seconds: null };
  await expect(checkAudit([kept], null)).rejects.toThrow("entries up to 2 are gone");
  expect(String(await checkAudit([kept], null, { wasPurged: true }))).toContain("is sound");
});

describe("verification", () => {
  const world = {};
  beforeAll(async () => {
    world.account = await gateway.account();
    await world.account.newKey();
    world.page = await exportOf(world.account);
  });

  const rehashed = (page) => {
    let previous = page.checkpoint;
    for (const entry of page.data) {
      entry.hash = sha256(hashedText(page.chain, previous, entry));
      previous = entry;
    }
    page.head = { seq: previous.seq, hash: previous.hash };
  };
  const edit = ({ data }) => Object.assign(data[1].details, { amount_pico: "1" });

  test.each([
    ["an edited entry", edit, "entry 2 does not match its hash"],
    [
      "a changed time",
      ({ data }) => Object.assign(data[2], { at: "2020-01-01T00:00:00.000Z" }),
      "entry 3 does not match",
    ],
    ["a removed first entry", ({ data }) => data.shift(), "entry 1 is missing"],
    ["a removed entry", ({ data }) => data.splice(1, 1), "entry 2 is missing"],
    ["a removed last entry", ({ data }) => data.pop(), "entry 4 is missing"],
    ["a chain that was emptied", (page) => page.data.splice(0) && rehashed(page), "it is empty"],
    ["reordered entries", ({ data }) => data.splice(1, 2, data[2], data[1]), "entry 2 is out of order"],
    [
      "an edit that was hashed again",
      (page) => edit(page) && rehashed(page),
      "not the ones that the gateway signed",
    ],
    [
      "a made-up checkpoint",
      (page) => Object.assign(page.checkpoint, { seq: 1, hash: page.data.shift().hash }),
      "not the ones that the gateway signed",
    ],
  ])("finds %s", async (_, tamper, finding) => {
    const page = structuredClone(world.page);
    tamper(page);
    expect(await verdict(page)).toContain(finding);
  });

  test("by command passes a file saved on Windows, and fails an edited one", async () => {
    const keys = ["--keys", saved(await publicKeys())];
    const asOnWindows = (value) => `\ufeff${JSON.stringify(value, null, 2).replaceAll("\n", "\r\n")}\r\n`;
    const data = world.page.data.map((entry) => ({ ...entry, at: entry.at.replace("Z", "+00:00") }));
    const sound = await runCli(["verify", "audit", saved({ ...world.page, data }, asOnWindows), ...keys]);
    expect([sound.code, sound.stdout[0]]).toEqual([0, expect.stringContaining("is sound: 4 entries")]);

    const page = structuredClone(world.page);
    edit(page);
    const broken = await runCli(["verify", "audit", saved(page), ...keys]);
    expect([broken.code, broken.stderr[0]]).toEqual([1, expect.stringContaining("BROKEN: entry 2")]);
  });

  test("by command finds, with the hash of an earlier check, that the end was cut", async () => {
    const check = (page) => runCli(["verify", "audit", saved(page), "--expect", world.page.head.hash]);
    const cut = structuredClone(world.page);
    cut.data.pop();
    rehashed(cut);
    expect(await Promise.all([check(world.page), check(cut)])).toMatchObject([
      { code: 0 },
      { code: 1, stderr: [expect.stringContaining("no entry has the expected hash")] },
    ]);
  });

  test("by command finds a row that the database's owner edited", async () => {
    await gateway.db.run([
      { query: "set local session_replication_role = replica", params: [] },
      { query: "update audit set actor = 'nobody' where chain = $1 and seq = 3", params: [world.account.id] },
    ]);
    const env = { WAYBILL_API_KEY: world.account.key };
    const { code, stderr } = await runCli(["verify", "audit", "--url", gateway.url], { env });
    expect([code, stderr[0]]).toEqual([1, expect.stringContaining("BROKEN: entry 3")]);
  });
});
