// Runs the manual's examples as they are printed, against `waybill dev`.
import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listen, sendJson } from "../../cli/local/http.ts";
import { ROOT } from "../../cli/project.ts";
import { startRelay } from "../../cli/relay/server.ts";
import { keyOf } from "../../cli/witness/cosign.ts";
import { openState } from "../../cli/witness/state.ts";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { formatKey } from "../../core/tlog/note.ts";
import { addAgent } from "../support/agents.ts";
import { readyDataDir, scratchDir } from "../support/database.ts";
import { blocksOf, localised, newFolder, runAsPrinted, WALKED } from "../support/examples.ts";
import { eventually, operate } from "../support/gateway.ts";
import { PAGES } from "../support/manual.ts";
import { writeFiles } from "../support/package.ts";
import { startGroup } from "../support/processes.ts";
import { PROVIDER_KEY } from "../support/provider.ts";

/** Programs that are a part of a larger one. */
const FRAGMENTS = /rawBody/;

const PRICE_FILE = {
  groq: { models: { "upstream-name": { cost: { input: 3, output: 4 }, limit: { context: 100_000 } } } },
};

const dev = {};

beforeAll(async () => {
  const flags = ["--json", "--port", "0", "--chain", "--allow-loopback", "--simulated-attestation"];
  const args = [join(ROOT, "cli/bin.mjs"), "dev", ...flags, "--data", readyDataDir()];
  dev.witness = scratchDir();
  const LOG_WITNESSES = formatKey(keyOf(openState(dev.witness, "witness.example.com/w1")));
  dev.group = startGroup(process.execPath, args, { cwd: scratchDir(), env: { LOG_WITNESSES } });
  dev.ready = JSON.parse(await dev.group.lineMatching(/^\{/));
  dev.gateway = operate(dev.ready.url, dev.ready.admin_token);
  dev.receiver = await listen(({ url }, response) =>
    sendJson(response, 200, url === "/api.json" ? PRICE_FILE : {}),
  );
  dev.openai = await dev.gateway.offer({ id: "openai", model: "openai/gpt-5" });
  await dev.gateway.offer({ id: "groq" });
  await dev.gateway.offer({ model: "lab/model", spec: { operations: ["rerank"] } });
  dev.relayKey = (await dev.gateway.admin.data("POST", "/admin/relays", { name: "Given" })).key;
  const gateway = new URL(GATEWAY_PATH, dev.ready.url);
  dev.relay = await startRelay({ gateway, key: dev.relayKey, host: "127.0.0.1", port: 0 });
  dev.anchored = await anchoredReceipt();
});

afterAll(async () => {
  await Promise.all([dev.relay.close(), dev.receiver.close(), dev.gateway.closeProviders()]);
  await dev.group.signal();
});

async function anchoredReceipt() {
  const { receipt } = await (await dev.gateway.account()).chat("waybill/echo");
  const run = (job) => dev.gateway.admin.data("POST", `/admin/jobs/${job}/run`);
  for (const job of ["journal-backstop", "tlog", "anchor", "chain-anchors"]) await run(job);
  await eventually(async () => expect((await run("chain-anchors")).counts.sent).toBe(0));
  return receipt;
}

/** A new account for each page, with the variables that the pages take as given. */
async function variables() {
  const { url, admin_token, chain } = dev.ready;
  const account = await dev.gateway.account("10");
  const agent = await addAgent(account, { actions: { allow: ["pay.*"] } });
  const action = { name: "pay.bank", amount_usd: 120 };
  return {
    WAYBILL_URL: url,
    WAYBILL_API_KEY: account.key,
    ADMIN_TOKEN: admin_token,
    WALLET_KEY: chain.wallet.private_key,
    AGENT_KEY: agent.key,
    HASH: agent.hash,
    RECEIPT_ID: (await agent.chat("waybill/echo")).id,
    ID: (await agent.data("POST", "/api/v1/guard/decisions", action)).id,
    TEAM: (await account.data("POST", "/api/v1/teams", { name: "Given" })).id,
    MODEL: "waybill/echo",
    RERANK_MODEL: "lab/model",
    OPENAI_API_KEY: account.key,
    // For the README's `npm start`, which would otherwise ask OpenAI for its models.
    OPENAI_BASE_URL: dev.openai.url,
  };
}

/** Besides addresses, secrets and dates: the enclave is the demo's, and the agent has made one call. */
const swapsFor = ({ url, chain, admin_token }, apiKey) => [
  [/http:\/\/127\.0\.0\.1:8787|https:\/\/gateway\.example(\.com)?/g, url],
  [/https:\/\/relay\.example(\.org)?/g, dev.relay.url],
  [/https:\/\/(otel\.example\.com|desk\.example|example\.com|models\.dev)/g, dev.receiver.url],
  [/https:\/\/(…|your-own-node)/g, chain.rpc_url],
  ["DEPLOYER_KEY=0x…", `DEPLOYER_KEY=${chain.wallet.private_key}`],
  ["RELAY_ADDRESS", chain.wallet.address],
  ["verify RECEIPT ", `verify ${dev.anchored} `],
  ["ADMIN_TOKEN=…", `ADMIN_TOKEN=${admin_token}`],
  ["WAYBILL_RELAY_KEY=…", `WAYBILL_RELAY_KEY=${dev.relayKey}`],
  [/sk-wb-(v1-)?(…|\.\.\.)/g, apiKey],
  [/(sk-)?…|sk-\.\.\./g, PROVIDER_KEY],
  ["2026-03", new Date().toISOString().slice(0, 7)],
  ["{ logKey", "{ allowSimulated: true, logKey"],
  ['"calls": 1000, "days_without_denial": 30', '"calls": 1'],
];

/** The names that a program takes as given, and a call through any client that it has only set up. */
const around = (program) => `
  const { WAYBILL_URL, WAYBILL_API_KEY, MODEL } = process.env;
  Object.assign(globalThis, { url: WAYBILL_URL, apiKey: WAYBILL_API_KEY, model: MODEL });
  globalThis.logKey = (await (await globalThis.fetch(WAYBILL_URL + "/tlog/key")).text()).trim();
  globalThis.requestBody = JSON.stringify({ model: MODEL, messages: [{ role: "user", content: "Hello" }] });
  globalThis.response = await globalThis.fetch(WAYBILL_URL + "/v1/chat/completions", {
    method: "POST",
    headers: { authorization: "Bearer " + WAYBILL_API_KEY, "x-waybill-lane": "attested" },
    body: requestBody,
  });
  globalThis.claims = JSON.parse(Buffer.from(globalThis.response.headers.get("x-receipt").split(".")[1], "base64url"));
  const stored = new Map();
  globalThis.localStorage = { getItem: (name) => stored.get(name) ?? null, setItem: (...pair) => stored.set(...pair) };
  const { openai } = await import("${program}");
  await openai?.chat.completions.create(JSON.parse(requestBody));
`;

const programsOf = ({ blocks }) =>
  blocks
    .filter(({ language, code }) => language === "js" && code.startsWith("import ") && !FRAGMENTS.test(code))
    .map(({ code }) => code.replace(/^const openai /m, "export $&"));

const isLocal = ({ path }) => !Object.values(WALKED).flat().includes(path);
const hasExamples = (page) => blocksOf(page.path).length + programsOf(page).length > 0;

test.for(PAGES.filter(isLocal).filter(hasExamples))("the examples of $path succeed", async (page) => {
  const cwd = newFolder({ "around.mjs": around("./example.mjs") });
  renameSync(readyDataDir(), join(cwd, ".waybill"));
  symlinkSync(dev.witness, join(cwd, ".waybill-witness"));
  const env = { ...(await variables()), HOME: cwd };
  const swaps = swapsFor(dev.ready, env.WAYBILL_API_KEY);
  await runAsPrinted(blocksOf(page.path).flat(), { cwd, env, swaps });
  for (const code of programsOf(page)) {
    writeFiles(cwd, { "example.mjs": localised(code, swaps) });
    await runAsPrinted(["node around.mjs"], { cwd, env });
  }
  await dev.gateway.expectReconciled();
});
