import { execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Operator } from "../../cli/gateway/operator.ts";
import { ROOT } from "../../cli/project.ts";
import { PROVIDER_DIALECTS } from "../../core/catalogue/provider.ts";
import { freePort, startGroup } from "../support/processes.ts";
import { modelOf } from "./pairings.ts";

const PEER = join(ROOT, "test/bench/peer");
const PORTKEY = join(PEER, "node_modules/@portkey-ai/gateway/build/start-server.js");

/** Every group started, so that the benchmark can end them all. */
export const groups = [];

function startNode(args, options) {
  const group = startGroup(process.execPath, args, options);
  groups.push(group);
  return group;
}

async function startScript(name, args) {
  const group = startNode(args);
  const ready = JSON.parse(await group.lineMatching(/^\{"url"/));
  return {
    ready,
    target: { name, url: `${ready.url}/v1`, model: "bench", headers: {}, pid: group.pid, stop: group.signal },
  };
}

export async function startProvider(port) {
  return (await startScript("Provider alone", ["--import", "tsx", "test/bench/provider.ts", port])).target;
}

export async function startBareWorker(name, provider, dir) {
  const args = [
    "--import",
    "tsx",
    "test/bench/bare-worker.ts",
    new URL(provider.url).origin,
    join(dir, name),
    name,
  ];
  return (await startScript(name, args)).target;
}

export async function addProviders(provider, url, adminToken) {
  const operator = new Operator(url, adminToken);
  const pricing = { prompt: "0.00000015", completion: "0.0000006" };
  for (const dialect of PROVIDER_DIALECTS) {
    const id = modelOf(dialect);
    const models = [{ id, context_length: 1_000_000, max_output_tokens: 4096, pricing }];
    await operator.putProvider(id, { dialect, base_url: provider.url, api_key: "bench", models });
  }
  return operator;
}

/** The stack of `npm start`: metering, receipts and the embedded ledger are all on. */
export async function startWaybill(provider, dir, databaseUrl) {
  const flags = [
    "--json",
    "--port",
    "0",
    "--data",
    join(dir, "waybill"),
    ...(databaseUrl ? ["--database-url", databaseUrl] : []),
  ];
  const { ready, target } = await startScript("Waybill", [join(ROOT, "cli/bin.mjs"), "dev", ...flags]);
  const operator = await addProviders(provider, ready.url, ready.admin_token);
  const { key, account_id } = await operator.request("POST", "/admin/accounts", { credit_usd: "100000" });
  return { ...target, headers: { authorization: `Bearer ${key}` }, operator, accountId: account_id };
}

export async function startPortkey(provider) {
  if (!existsSync(PORTKEY)) execSync("npm ci --ignore-scripts", { cwd: PEER, stdio: ["ignore", 2, 2] });
  const port = await freePort();
  const group = startNode(
    ["--require", join(PEER, "loopback.cjs"), PORTKEY, "--headless", `--port=${port}`],
    { cwd: PEER },
  );
  const origin = `http://127.0.0.1:${port}`;
  for (let tries = 0; !(await fetch(origin).catch(() => null)); tries++) {
    if (tries === 300) throw new Error(`Portkey's gateway did not start:\n${group.stderr.join("\n")}`);
    await sleep(100);
  }
  const headers = {
    authorization: "Bearer bench",
    "x-portkey-provider": "openai",
    "x-portkey-custom-host": provider.url,
  };
  return { name: "Portkey", url: `${origin}/v1`, model: "bench", headers, pid: group.pid };
}
