// Runs the manual's examples as they are printed, against `waybill dev`.
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listen, sendJson } from "../../cli/local/http.ts";
import { ROOT } from "../../cli/project.ts";
import { addAgent } from "../support/agents.ts";
import { scratchDir } from "../support/database.ts";
import { operate } from "../support/gateway.ts";
import { PAGES } from "../support/manual.ts";
import { startGroup } from "../support/processes.ts";
import { PROVIDER_KEY } from "../support/provider.ts";

const WAYBILL = join(ROOT, "cli/bin.mjs");

/** Lines that are not run here, and why. test/unit/manual.test.ts checks their flags. */
const NOT_RUN = {
  "They start what runs until it is stopped, and have suites of their own":
    /npm (start|test|ci)|waybill (dev|proxy|relay|witness --url)/,
  "They install, and have a suite of their own": /npm (install|pack|run)|waybill init/,
  "They need Cloudflare, Neon, Telegram or a public chain":
    /wrangler|waybill (migrate|deploy-anchors)|DATABASE_URL|--rpc|\/telegram\//,
  "They need a deployment's wrangler or empty database, and have suites of their own":
    /waybill (rotate-secret|restore \S+ --identity \S+$)/,
  "They need another maker's program or file": /\bclaude\b|codex exec|python app|api\.json/,
  "They need a month of calls": /days_without_denial/,
  "They set what the test has set": /^export WAYBILL_/,
};
/** Programs that leave a relay or an enclave to the reader, or are part of a larger one. */
const FRAGMENTS = /logKey|obliviousFetch|inputLines|rawBody|requestBody/;

/** Without WAYBILL_URL, its commands take the local stack, which needs no DATABASE_URL. */
const ON_THE_FOLDER = "docs/backup.md";

const PRELUDE = `set -eo pipefail
curl() { command curl --silent --show-error --fail-with-body --proto =http "$@"; }
npm() { false; }
npx() { [ "$1" = waybill ] && node "${WAYBILL}" "\${@:2}"; }
`;

const dev = {};

beforeAll(async () => {
  const flags = ["--json", "--port", "0", "--chain", "--allow-loopback", "--simulated-attestation"];
  dev.cwd = scratchDir();
  dev.group = startGroup(process.execPath, [WAYBILL, "dev", ...flags], { cwd: dev.cwd });
  dev.ready = JSON.parse(await dev.group.lineMatching(/^\{/));
  dev.gateway = operate(dev.ready.url, dev.ready.admin_token);
  dev.receiver = await listen(({ headers }, response) => sendJson(response, 200, { headers }));
  await dev.gateway.offer({ id: "openai", model: "openai/gpt-5" });
  await dev.gateway.offer({ model: "lab/model", spec: { operations: ["rerank"] } });
});

afterAll(async () => {
  await Promise.all([dev.group.signal(), dev.gateway.closeProviders(), dev.receiver.close()]);
});

/** A new account for each page, with what the pages take as given. */
async function givens() {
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
  };
}

/** Only addresses, secrets and dates are changed, so that nothing leaves this machine. */
const localised = (code) =>
  code
    .replaceAll("http://127.0.0.1:8787", dev.ready.url)
    .replaceAll("https://waybill.example.workers.dev", dev.ready.url)
    .replace(/https:\/\/(otel\.|echo\.)?example\.com/g, dev.receiver.url)
    .replaceAll("age1…", "$(grep -o 'age1.*' backup-key.txt)")
    .replace(/\b(WAYBILL_API_KEY|ADMIN_TOKEN)=\S*… /g, "")
    .replace(/(sk-)?…/g, PROVIDER_KEY)
    .replaceAll("2026-03", new Date().toISOString().slice(0, 7));

const commandsOf = ({ blocks }) =>
  blocks
    .filter(({ language }) => language === "sh")
    .flatMap(({ code }) => code.split(/\n(?! )/))
    .filter((command) => command && !Object.values(NOT_RUN).some((pattern) => pattern.test(command)));

const programsOf = ({ blocks }) =>
  blocks.filter(
    ({ language, code }) => language === "js" && code.startsWith("import ") && !FRAGMENTS.test(code),
  );

async function run(program, args, options) {
  await promisify(execFile)(program, args, options).catch(({ stdout, stderr }) => {
    throw new Error(`${stdout.slice(-600)}\n${stderr.slice(-1200)}`);
  });
}

/** A folder in which the examples' imports resolve, as in a project that has installed them. */
function project() {
  const dir = join(scratchDir(), "app");
  mkdirSync(join(dir, "node_modules"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(dir, "../node_modules"));
  symlinkSync(ROOT, join(dir, "node_modules/waybill"));
  writeFileSync(join(dir, "waybill.toml"), "[settings]\nmargin_bps = 0\n");
  return dir;
}

test.for(PAGES.filter((page) => commandsOf(page).length + programsOf(page).length > 0))(
  "the examples of $path succeed",
  async (page) => {
    const options = { cwd: project(), env: { PATH: process.env.PATH, ...(await givens()) } };
    if (page.path === ON_THE_FOLDER) {
      symlinkSync(join(dev.cwd, ".waybill"), join(options.cwd, ".waybill"));
      options.env.WAYBILL_URL = undefined;
    }
    const script = localised(commandsOf(page).join("\n"));
    // `curl` is kept to plain HTTP, but `waybill` would go wherever an example says, with its token.
    expect(script).not.toMatch(/npx waybill .*https:/);
    await run("bash", ["--norc", "-c", PRELUDE + script], options);
    for (const { code } of programsOf(page)) {
      writeFileSync(join(options.cwd, "example.mjs"), localised(code));
      await run(process.execPath, ["example.mjs"], options);
    }
    await dev.gateway.expectReconciled();
  },
);
