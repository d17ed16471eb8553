import { exec, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { listen } from "../../cli/local/http.ts";
import { ROOT } from "../../cli/project.ts";
import { runCli, startDev } from "../support/cli.ts";
import { readyDataDir, scratchDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";
import { freePort, startGroup } from "../support/processes.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";

const modelsOf = async (dev) => (await dev.anonymous.data("GET", "/v1/models")).map(({ id }) => id);

function configFile(text, dir = scratchDir()) {
  writeFileSync(join(dir, "waybill.toml"), text);
  return join(dir, "waybill.toml");
}

const providerToml = (url) => `
[providers.mine]
dialect = "openai"
base_url = "${url}"
api_key = "\${MY_KEY}"

[[providers.mine.models]]
id = "my/model"
context_length = 8192
pricing = { prompt = "0.000001", completion = "0.000002" }
`;

async function standIn(options) {
  const provider = await startProvider(options);
  onTestFinished(provider.close);
  return provider;
}

test("npm start prints a curl line that works, and Ctrl-C leaves no process behind", async () => {
  const group = startGroup("npm", [
    "start",
    "--",
    "--port",
    String(await freePort()),
    "--data",
    readyDataDir(),
  ]);
  onTestFinished(() => group.signal());
  const { stdout } = await promisify(exec)(await group.lineMatching(/^ {2}curl /));
  expect(stdout).toMatch(/"\[demo\] .*"cost":0\.000012.*: receipt ey.*data: \[DONE\]/s);
  expect(group.stdout.join("\n")).toContain("a demo");

  await group.signal("SIGINT");
  await eventually(() => expect(() => process.kill(-group.pid, 0)).toThrow("ESRCH"));
});

test("a signal to npm alone stops the stack", async () => {
  const group = startGroup("npm", ["start", "--", "--json", "--port", "0", "--data", readyDataDir()]);
  onTestFinished(() => group.signal());
  const { url } = JSON.parse(await group.lineMatching(/^\{/));
  process.kill(group.pid, "SIGTERM");
  await group.ended;
  await expect(fetch(url)).rejects.toThrow();
});

test("a restart keeps the key, the balance and the receipts, and a second stack is kept out", async () => {
  const dir = readyDataDir();
  const first = await startDev(["--data", dir]);
  const { id, receipt } = await first.local.chat("waybill/echo");
  expect(first.group.stdout).toHaveLength(1);
  expect(Object.keys(first.ready)).toEqual(["url", "admin_token", "api_key"]);
  expect(statSync(join(dir, "secrets.json")).mode & 0o077).toBe(0);
  expect(await runCli(["dev", "--port", "0", "--data", dir])).toMatchObject({
    code: 1,
    stderr: [expect.stringContaining("another waybill is using")],
  });
  expect(await first.group.signal("SIGTERM")).toBe(0);

  const second = await startDev(["--data", dir]);
  expect(second.ready).toEqual({ ...first.ready, url: second.url });
  expect((await second.local.credits()).balance_usd).toBe("9.999991");
  expect((await second.local.data("GET", `/api/v1/receipts/${id}`)).receipt).toBe(receipt);
  expect((await second.claims(receipt)).model).toBe("waybill/echo");
  expect((await second.local.chat("waybill/echo")).content).toBe("[demo] You said: Hello");
  expect(await second.admin.data("GET", "/admin/accounts")).toHaveLength(1);

  process.kill(second.group.pid, "SIGKILL");
  onTestFinished(() => process.kill(-second.group.pid, "SIGKILL"));
  expect((await runCli(["dev", "--port", "0", "--data", dir])).stderr).toEqual([
    expect.stringContaining("the workerd of an earlier waybill is still using"),
  ]);
});

test("each provider variable adds a provider, and only priced models are served", async () => {
  const openai = await standIn({ listing: [{ id: "gpt-4o-mini" }, { id: "gpt-unheard-of" }] });
  const openrouter = await standIn({
    listing: [
      { id: "acme/big", context_length: 9000, pricing: { prompt: "0.000003", completion: "0.000004" } },
    ],
  });
  const ollama = await standIn({ listing: [{ id: "llama3.2:latest" }], needsKey: false });
  const gemini = await standIn({ dialect: "gemini", listing: [{ id: "gemini-2.5-flash" }] });
  const env = {
    GEMINI_API_KEY: PROVIDER_KEY,
    GOOGLE_GEMINI_BASE_URL: gemini.origin,
    OPENAI_API_KEY: PROVIDER_KEY,
    OPENAI_BASE_URL: openai.url,
    OPENROUTER_API_KEY: PROVIDER_KEY,
    OPENROUTER_BASE_URL: openrouter.url,
    OLLAMA_HOST: new URL(ollama.url).host,
  };
  const dev = await startDev(["--data", readyDataDir()], { env });

  expect(await modelsOf(dev)).toEqual([
    "acme/big",
    "google/gemini-2.5-flash",
    "ollama/llama3.2:latest",
    "openai/gpt-4o-mini",
  ]);
  const costOf = async (model) =>
    (await dev.local.chat(model, { stream: true, max_tokens: 50 })).usage.cost_pico;
  expect([await costOf("gpt-4o-mini"), await costOf("acme/big"), await costOf("llama3.2")]).toEqual([
    "4500000",
    "50000000",
    "0",
  ]);
  expect(await costOf("gemini-2.5-flash")).toBe("15500000");
  expect(openai.calls[0].body).toMatchObject({ model: "gpt-4o-mini", max_completion_tokens: 50 });
  expect((await dev.local.chat("gpt-unheard-of")).error.message).toContain("has no price");
});

test("waybill.toml is read if it is there, and waybill apply sends a changed one", async () => {
  const [provider, cwd] = [await standIn(), scratchDir()];
  const env = { MY_KEY: PROVIDER_KEY };
  configFile(`\uFEFF${providerToml(provider.url).replaceAll("\n", "\r\n")}`, cwd);
  const dev = await startDev(["--data", readyDataDir()], { cwd, env });
  expect(await modelsOf(dev)).toEqual(["my/model"]);
  expect((await dev.local.chat("my/model")).usage.cost_pico).toBe("20000000");

  const apply = (ADMIN_TOKEN) =>
    runCli(
      ["apply", configFile(`[settings]\nmargin_bps = 1000\n${providerToml(provider.url)}`), "--url", dev.url],
      { env: { ...env, ADMIN_TOKEN } },
    );
  expect(await apply("wrong")).toMatchObject({ code: 1, stderr: [expect.stringContaining("ADMIN_TOKEN")] });
  expect(await apply(dev.ready.admin_token)).toMatchObject({
    code: 0,
    stdout: ["settings: saved", "mine: 1 model"],
  });
  expect((await dev.local.chat("my/model")).usage.cost_pico).toBe("22000000");
});

describe("one clear line", () => {
  const expectLine = async (args, words, options) =>
    expect(await runCli(args, options)).toEqual({
      code: 1,
      stdout: [],
      stderr: [expect.stringContaining(words)],
    });

  test("for a port in use", async () => {
    const taken = await listen(() => undefined);
    onTestFinished(taken.close);
    const { port } = new URL(taken.url);
    await expectLine(["dev", "--port", port], `port ${port} is in use`);
  });

  test.each([
    ['[providers.a]\napi_key = "sk-secret\n', "waybill.toml, line 2"],
    [providerToml("nowhere"), "providers.mine.base_url: must be an http or https URL"],
    [
      providerToml("http://a/v1").replace('"0.000001"', "0.000001"),
      "providers.mine.models[0].pricing.prompt: expected string",
    ],
    [
      providerToml("http://a/v1").replace("base_url", "baseurl"),
      "providers.mine.baseurl: is not a known field",
    ],
    [providerToml("http://a/v1").replace("MY_KEY", "UNSET"), "UNSET, which is not set"],
  ])("for a bad config file (%#)", (text, words) =>
    expectLine(["dev", "--config", configFile(text)], words, { env: { MY_KEY: "k" } }),
  );

  test.each([
    [["dev", "--config", "absent.toml"], "cannot read absent.toml"],
    [["dev", "--port", "http"], "--port must be a number"],
    [["dev", "--prot", "1"], "--prot"],
    [["migrate"], "DATABASE_URL"],
    [["serve"], 'no command "serve"'],
  ])("for %j", (args, words) => expectLine(args, words));

  test("for a database that is not there", async () => {
    await expectLine(
      ["migrate", "--database-url", `postgres://a:b@127.0.0.1:${await freePort()}/c`],
      "ECONNREFUSED",
    );
  });
});

test("--version names the release", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await runCli(["--version"])).toEqual({ code: 0, stdout: [version], stderr: [] });
});

test("a command goes on to its end when the reader of its output has left", async () => {
  const dev = await startDev(["--data", readyDataDir()]);
  const args = [join(ROOT, "cli/bin.mjs"), "doctor", dev.url];
  const doctor = spawn(process.execPath, args, { env: { ADMIN_TOKEN: dev.ready.admin_token } });
  doctor.stdout.destroy();
  const [said, [code]] = await Promise.all([text(doctor.stderr), once(doctor, "exit")]);
  expect([said, code]).toEqual(["", 0]);
});
