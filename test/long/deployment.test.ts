// Follows the manual through a deployment's life, with its commands as they are printed. Cloudflare is a
// stand-in for wrangler before local workerd, and Neon is a PostgreSQL server.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { IGNORED } from "../../cli/init/write-project.ts";
import { buildWorker } from "../../cli/local/build.ts";
import { listen, sendJson } from "../../cli/local/http.ts";
import { startRuntime } from "../../cli/local/runtime.ts";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { reachServer } from "../../cli/postgres/server.ts";
import { clientOf } from "../support/client.ts";
import { createDatabase, scratchDir } from "../support/database.ts";
import { blocksOf, newFolder, runAsPrinted, WALKED } from "../support/examples.ts";
import { PRICING } from "../support/gateway.ts";
import { writeFiles } from "../support/package.ts";
import { ownServer } from "../support/postgres.ts";
import { freePort } from "../support/processes.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";
import { BOT_TOKEN, startBotApi } from "../support/telegram.ts";
import { startCloud } from "../support/wrangler.ts";

const [deploying, checking, rotating, addingTheBot, backingUp, restoring, restoringLocally, ...unread] =
  WALKED.deployment.flatMap(blocksOf);

const server = await ownServer();
const endings = [];
const world = {};

/** An empty database, and a place for a Worker that has not been deployed yet. */
async function newDeployment() {
  const [databaseUrl, port, objectsDir] = [await createDatabase(server.url), await freePort(), scratchDir()];
  const postgres = await reachServer(databaseUrl);
  const bridge = await startNeonBridge(postgres);
  const script = readFileSync(await buildWorker(), "utf8");
  let runtime = null;
  const cloud = await startCloud({}, async (secrets) => {
    const neon = { DATABASE_URL: bridge.connectionString, DATABASE_HTTP_URL: `${bridge.url}/sql` };
    const variables = {
      ...secrets,
      ...(secrets.DATABASE_URL === databaseUrl && neon),
      TELEGRAM_API_URL: world.telegram.url,
      ON_CLOUDFLARE: "false",
    };
    await runtime?.stop();
    runtime = await startRuntime({ script, port, objectsDir, variables, onLog() {} });
  });
  endings.push(postgres.close, bridge.close, cloud.close, () => runtime?.stop());

  const url = `http://127.0.0.1:${port}`;
  const secrets = () => cloud.workers.waybill ?? {};
  function run(commands, input) {
    const env = { ...cloud.env, ...secrets(), WAYBILL_URL: url, HOME: world.cwd };
    const swaps = [
      ["https://waybill.example.workers.dev", url],
      ["https://echo.example.com", world.echo.url],
      ["postgres://…", databaseUrl],
      [/([A-Z_]+)=…/g, (_placeholder, name) => `${name}="$${name}"`],
      ["age1…", "$(grep -o 'age1.*' backup-key.txt)"],
    ];
    return runAsPrinted(commands, { cwd: world.cwd, env, input, swaps });
  }
  return { url, databaseUrl, secrets, run };
}

beforeAll(async () => {
  server.create();
  world.provider = await startProvider();
  world.telegram = await startBotApi();
  world.echo = await listen(({ headers }, response) => sendJson(response, 200, { headers }));
  endings.push(server.remove, world.provider.close, world.telegram.close, world.echo.close);
  world.cwd = newFolder({
    "waybill.toml": `
      [providers.lab]
      dialect = "openai"
      base_url = "${world.provider.url}"
      api_key = "${PROVIDER_KEY}"
      [[providers.lab.models]]
      id = "lab/model"
      upstream_id = "upstream-name"
      context_length = 1000
      pricing = { prompt = "${PRICING.prompt}", completion = "${PRICING.completion}" }`,
  });
  world.first = await newDeployment();
});

afterAll(async () => {
  for (const end of endings.reverse()) await end();
});

/** Each call costs $0.00002. */
async function balanceAfterACall({ url }) {
  const customer = clientOf(url, world.key);
  expect((await customer.chat("lab/model")).content).toBe("Hello there.");
  return (await customer.credits()).balance_usd;
}

test("every block of these pages is run here", () => {
  expect([restoringLocally.length > 0, unread]).toEqual([true, []]);
});

test("deploying ends with a key that can call, and the doctor finds nothing wrong", async () => {
  [world.key] = /sk-wb-[\w-]+/.exec(await world.first.run(deploying));
  expect(await balanceAfterACall(world.first)).toBe("4.99998");
  expect(await world.first.run(checking)).toMatch(/^ok +address/m);
});

test("the Telegram bot gets its webhook", async () => {
  await world.first.run(addingTheBot, BOT_TOKEN);
  expect(world.telegram.webhook.url).toBe(`${world.first.url}/telegram/webhook`);
});

test("a rotation leaves the new secret in its file, and the key working", async () => {
  const before = world.first.secrets().APP_SECRET;
  await world.first.run(rotating);
  const kept = JSON.parse(readFileSync(join(world.cwd, "rotation.json"), "utf8"));
  expect(kept).toMatchObject({ old_app_secret: before, app_secret: world.first.secrets().APP_SECRET });
  expect(kept.app_secret).not.toBe(before);
  expect(await balanceAfterACall(world.first)).toBe("4.99996");
});

test("a backup is restored to a new deployment, where the key has its balance", async () => {
  expect(await world.first.run(backingUp)).toContain("tuesday.age is whole");
  const second = await newDeployment();
  const { APP_SECRET, ADMIN_TOKEN } = world.first.secrets();
  const secrets = JSON.stringify({ APP_SECRET, ADMIN_TOKEN, DATABASE_URL: second.databaseUrl });
  await second.run(["npx wrangler deploy </dev/null", "npx wrangler secret bulk"], secrets);
  expect(await second.run(restoring)).toContain("Rebuilt 1 account(s), and the books reconcile.");
  expect(await balanceAfterACall(second)).toBe("4.99994");
});

test("the same backup is restored to a local folder, which starts", async () => {
  const { APP_SECRET: app_secret, ADMIN_TOKEN: admin_token } = world.first.secrets();
  writeFiles(world.cwd, { ".waybill/secrets.json": JSON.stringify({ format: 1, app_secret, admin_token }) });
  expect(await world.first.run(restoringLocally)).toMatch(/the books reconcile.*Waybill is running at/s);
});

test("git would commit none of the secrets that these steps leave in the project", async () => {
  writeFiles(world.cwd, { ".gitignore": IGNORED.join("\n") });
  const git = (...args) => execFileSync("git", args, { cwd: world.cwd, encoding: "utf8" });
  git("init", "--quiet");
  expect(git("status", "--porcelain", "--ignored")).toMatch(/^!! backup-key\.txt$/m);
  expect(git("ls-files", "--others", "--exclude-standard")).not.toMatch(
    /\.age$|backup-key|secrets\.json|postgres\//m,
  );
});
