// One small deployment that has used every store, with the papers that it gave out and its callers' files.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { PublicLog } from "../../../cli/gateway/public-log.ts";
import { openWalletFolder } from "../../../cli/proxy/folder.ts";
import { cosignNewest } from "../../../cli/witness/cosign.ts";
import { openState } from "../../../cli/witness/state.ts";
import { DIRECTORY_PATH } from "../../../core/tokens/directory.ts";
import { addAgent, askFor } from "../../support/agents.ts";
import { chatLines, outcomeOf, submitInline } from "../../support/batches.ts";
import { clientOf, HELLO } from "../../support/client.ts";
import { seen } from "../../support/courier/slack.ts";
import { ALERTMANAGER, alertOf, RATED } from "../../support/courier/world.ts";
import { scratchDir } from "../../support/database.ts";
import { attest, SIMULATED } from "../../support/enclave.ts";
import { eventually, PRICING } from "../../support/gateway.ts";
import { addSchedule, runSchedule } from "../../support/kept.ts";
import { addTeam, invite } from "../../support/passkey.ts";
import { probeOf } from "../../support/probe.ts";
import { PROVIDER_KEY } from "../../support/provider.ts";
import { answer, breakOff, chunk, delta, ROLE, stream, usage } from "../../support/replies.ts";
import { shapedKey } from "../../support/shaping.ts";
import { fetchPack } from "../../support/statements.ts";
import { buyTokens, tokenHeaders } from "../../support/tokens.ts";
import { record } from "../fixtures.ts";
import { consoleFilesOf, privateClientOf, SLACK, setClock, startStage } from "../stage.ts";
import { APPLIED_MIGRATIONS, dumpObjects, dumpPostgres } from "../storage.ts";

/** Far from the end of an hour, a week of tokens or a month. It is past, so every run shows that the true date does not matter. */
const AT = Date.parse("2026-03-10T12:10:00Z");
const MODEL = "made-up/model";
const SECRETS = {
  format: 1,
  app_secret: "made-up-app-secret-for-the-fixtures",
  admin_token: "made-up-admin-token-for-the-fixtures",
};

const read = (...path) => readFileSync(join(...path), "utf8");
const runJob = ({ admin }, name) => admin.data("POST", `/admin/jobs/${name}/run`);
const saved = async (client, path) => (await client.request("GET", path)).text;

record("deployment-1", () => async () => {
  const [dataDir, witnessDir] = [scratchDir(), scratchDir()];
  writeFileSync(join(dataDir, "secrets.json"), JSON.stringify(SECRETS));
  onTestFinished(setClock(AT));
  const stage = await startStage({ dataDir, witness: openState(witnessDir, "witness.example/w1") });
  onTestFinished(stage.stop);
  const { gateway } = stage;
  await addProviders(gateway);
  // Tests spend from the first, and only read the second.
  const [account, quiet] = [await gateway.account("5"), await gateway.account("1")];
  const logKey = (await saved(gateway.anonymous, "/tlog/key")).trim();

  const held = {
    ...{ key: account.key, quiet_key: quiet.key, quiet_id: quiet.id },
    ...(await keepContent(account)),
    ...(await handOutCodes(stage, account)),
    ...(await talkInSlack(stage, account)),
    ...(await spendToken(gateway, account)),
    ...(await runAgent(account)),
  };
  const files = {
    ...(await fillWallet(gateway, account, logKey)),
    ...(await collectPapers(stage, account, quiet, held)),
    ...(await consoleFilesOf(account)),
    ...(await witnessLog(gateway, witnessDir)),
    "log.key": logKey,
    "secrets.json": read(dataDir, "secrets.json"),
  };

  await gateway.expectReconciled();
  for (const object of probeOf(gateway).allObjects()) if (object.binding === "ACCOUNTS") await object.ring();
  gateway.db.isDown = true;
  const unshipped = await quiet.chat(MODEL);
  expect(unshipped.status).toBe(200);
  return {
    ...files,
    ...(await dumpObjects(gateway)),
    "postgres.sql": await dumpPostgres(gateway.db),
    "migrations.json": await gateway.db.sql(APPLIED_MIGRATIONS),
    "held.json": { ...held, unshipped_id: unshipped.id, at: Date.now() },
  };
});

async function addProviders(gateway) {
  const add = (id, host, model, pricing, more) =>
    gateway.admin.data("PUT", `/admin/providers/${id}`, {
      ...{ dialect: "openai", base_url: `https://${host}.example/v1`, api_key: PROVIDER_KEY, ...more },
      models: [{ id: model, upstream_id: model, context_length: 100_000, max_output_tokens: 1000, pricing }],
    });
  await add("plain", "provider", MODEL, PRICING);
  await add("dear", "provider", "made-up/dear", { prompt: "0.000003", completion: "0.000006" });
  await add("enclave", "enclave", "made-up/enclave", PRICING, { attestation: SIMULATED });
  await attest(gateway);
}

async function keepContent(account) {
  const retried = await account.chat(MODEL, {}, { headers: { "idempotency-key": "first" } });
  await account.chat(MODEL, { cache: { mode: "exact" } });
  const batch = await outcomeOf(
    account,
    submitInline(account, chatLines(MODEL, 2), { metadata: { job: "nightly" } }),
  );
  const schedule = await addSchedule(account, MODEL, { prompt: "What is new?" });
  await runSchedule(account, schedule);
  await account.data("PUT", "/api/v1/routes/warm", { models: [MODEL], temperature: 0.25 });
  await account.data("PUT", "/api/v1/presets/brief", { models: [MODEL], system: "Be brief." });
  const shaped = await shapedKey(account, {
    routing: { aliases: { short: MODEL } },
    guardrails: { input: { denied_phrases: "block" }, denied_phrases: ["swordfish"] },
  });
  return { retried_id: retried.id, batch_id: batch.id, schedule_id: schedule.id, shaped_key: shaped.key };
}

async function handOutCodes({ gateway, telegram }, account) {
  await telegram.register(gateway);
  const person = telegram.person();
  // Below the numbers that the stand-in gives, which a test would otherwise repeat by chance.
  const update = { ...person.updateOf("/help"), update_id: 7 };
  await telegram.deliver(update);
  expect(person.got).toHaveLength(1);
  const team = await addTeam(account, { name: "Harbour" });
  return {
    telegram_update_id: update.update_id,
    link_code: (await account.data("POST", "/api/v1/telegram/codes")).code,
    invite_code: (await invite(account, team, "dev")).code,
    relay_key: (await gateway.admin.data("POST", "/admin/relays", { name: "relay" })).key,
  };
}

async function talkInSlack({ gateway: { admin }, slack }, account) {
  const connection = { platform: "slack", bot_token: SLACK.token, signing_secret: SLACK.secret };
  await admin.data("PUT", "/admin/courier/connections/team", {
    ...connection,
    api_url: "https://slack.example/api",
  });
  const agent = { kind: "model", model: MODEL, api_key: (await account.newKey()).key };
  await admin.data("PUT", "/admin/courier/bindings/ops", {
    connection: "team",
    channel: SLACK.channel,
    agent,
    ...ALERTMANAGER,
  });
  const answered = async (root) => {
    await eventually(() => expect(slack.posts(root).map(seen)).toMatchObject([{ buttons: RATED }]));
    return root.ts;
  };
  return {
    mention_ts: await answered(await slack.mention("First question")),
    alert_ts: await answered(await slack.botSays(alertOf("[FIRING:1] DiskFull"))),
    slack_messages: slack.messages,
  };
}

async function spendToken(gateway, account) {
  const tokens = await buyTokens(account);
  expect((await gateway.anonymous.chat(MODEL, {}, { headers: tokenHeaders(tokens) })).status).toBe(200);
  return { spent_token: tokens[0].text };
}

async function runAgent(account) {
  const agent = await addAgent(account, { approval: { above_usd: 0.005 }, caps: { per_day_usd: 2 } });
  const call = await agent.chat(MODEL);
  await agent.generation(call.id);
  const track = await account.data("POST", `${agent.path}/track-records`, { days: 7 });
  return {
    agent_key: agent.key,
    approval_id: await askFor(agent, "made-up/dear"),
    certificate: (await agent.data("POST", `${agent.path}/certificates`, { at_least: { calls: 1 } })).signed,
    track_record: track.signed,
    track_proof: await account.data(
      "GET",
      `${agent.path}/track-records/${track.id}/proof?receipt_id=${call.id}`,
    ),
  };
}

async function fillWallet(gateway, account, logKey) {
  const dir = scratchDir();
  const folder = await openWalletFolder(dir);
  await (await privateClientOf(gateway, folder, logKey)).wallet.buy("0.005", account.key);
  await folder.release();
  return { "proxy/wallet.json": read(dir, "wallet.json"), "proxy/log.json": read(dir, "log.json") };
}

async function collectPapers({ gateway, provider }, account, quiet, { agent_key }) {
  const request = JSON.stringify({ model: MODEL, messages: HELLO });
  const call = await quiet.request("POST", "/v1/chat/completions", request);
  provider.reply = stream(ROLE, delta({ content: "Hello th" }), chunk({ usage: usage(10, 100) }), breakOff);
  await account.chat(MODEL, { stream: true });
  provider.reply = answer();
  await gateway.expectReconciled();
  for (const job of ["refunds", "anchor", "tlog"]) await runJob(gateway, job);

  const { anonymous } = gateway;
  const [refund] = await account.data("GET", "/api/v1/refunds");
  const [part] = await fetchPack(quiet, "from=2026-03-01&to=2026-03-31");
  const inventory = await anonymous.data("GET", "/keep/inventory.json");
  const firstOf = (value) => (Array.isArray(value) ? value.slice(0, 1) : value);
  const { last_check } = await anonymous.data("GET", "/api/v1/attestation/providers/enclave");
  return {
    "call/request.json": request,
    "call/reply.json": call.text,
    "call/salt.txt": call.headers.get("x-receipt-salt"),
    "call/receipt.json": (
      await anonymous.request("POST", "/api/v1/receipts/verify", { receipt: call.receipt })
    ).text,
    "call/shareable.json": await saved(quiet, `/api/v1/receipts/${call.id}/cose`),
    "call/proof.json": await saved(quiet, `/api/v1/receipts/${call.id}/proof`),
    "refund.jws": refund.receipt,
    "pack/statement.json": await saved(quiet, "/api/v1/statements/2026-03"),
    "pack/part-0001.json": JSON.stringify(part),
    "statement-with-tokens.json": await saved(account, "/api/v1/statements/2026-03"),
    "audit.json": await saved(quiet, "/api/v1/audit"),
    "agent-events.json": await saved(clientOf(gateway.url, agent_key), "/api/v1/agents/me/events"),
    "jwks.json": await saved(anonymous, "/.well-known/jwks.json"),
    "token-directory.json": await saved(anonymous, DIRECTORY_PATH),
    "evidence.json": await saved(anonymous, `/api/v1/attestation/evidence/${last_check.sha256}`),
    "inventory-excerpt.json": Object.fromEntries(
      Object.entries(inventory).map(([name, value]) => [name, firstOf(value)]),
    ),
  };
}

async function witnessLog({ url }, dir) {
  await cosignNewest(new PublicLog(url), dir);
  return { "witness/witness.json": read(dir, "witness.json") };
}
