import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../../cli/project.ts";
import { HOSTILE, inspect, tabTo, useBrowser } from "../support/browser.ts";
import { useGateway } from "../support/gateway.ts";
import { error } from "../support/replies.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const PAGES = [
  "/",
  "/models",
  "/verify",
  "/status",
  "/profile",
  "/keep",
  "/docs",
  "/console",
  "/operator",
  "/chat",
];
const namesIn = (page) => page.getByRole("rowheader").getByRole("button").allTextContents();

describe("a gateway with no provider", () => {
  test("says so on the front page and among the models", async () => {
    const page = await browser.open("/");
    await page.getByText("No chat model is served yet").waitFor();
    await inspect(page, "home-empty");
    await page.goto("/models");
    await page.getByText("No model is served yet").waitFor();
  });

  test("does not take a reranker, whose tokens are free, for the cheapest chat model", async () => {
    const pricing = { prompt: "0", completion: "0", search_unit: "0.002" };
    const { id } = await gateway.offer({ spec: { operations: ["rerank"], pricing } });
    const page = await browser.open("/");
    await page.getByText("1, from 1 provider").waitFor();
    expect(await page.getByText("No chat model is served yet").count()).toBe(1);
    await gateway.admin.send("DELETE", `/admin/providers/${id}`);
  });
});

describe("every page", () => {
  test.each(PAGES)("%s has a strict policy, and starts with under 100 KB of gzipped script", async (path) => {
    const { headers, text } = await gateway.anonymous.request("GET", path);
    const policy = headers.get("content-security-policy");
    expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self';");
    expect(policy).not.toMatch(/unsafe|http|\*/);

    // What the browser really loads, less what /keep fetches after it is shown, for its proof.
    const page = await browser.open("/icon.svg");
    const scripts = [];
    page.on("response", (reply) => /(?<!proof-.*)\.js$/.test(reply.url()) && scripts.push(reply.body()));
    if (path === "/keep") await page.route("**/proof-*.js", () => null);
    await page.goto(path);
    await page.getByRole("heading", { level: 1 }).waitFor();
    const sizes = (await Promise.all(scripts)).map((script) => gzipSync(script).length);
    expect(text).toContain('<script type="module"');
    expect(sizes).not.toEqual([]);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(100_000);
  });

  test("the policy stops markup and other origins, and the tests would notice either", async () => {
    const page = await browser.open("/");
    const outcomes = await page.evaluate(
      async (other) => {
        const tries = [async () => Object.assign(document.body, { innerHTML: "<b>" }), () => fetch(other)];
        return (await Promise.allSettled(tries.map((attempt) => attempt()))).map(({ status }) => status);
      },
      gateway.url.replace("127.0.0.1", "other.localhost"),
    );
    expect(outcomes).toEqual(["rejected", "rejected"]);
    await expect.poll(() => browser.faults.join()).toMatch(/require-trusted-types-for.*connect-src/s);
    browser.faults.length = 0;
  });
});

describe("with models", () => {
  const world = {};
  beforeAll(async () => {
    const perMillion = (prompt, completion) => ({ prompt: `${prompt}e-6`, completion: `${completion}e-6` });
    const offer = (id, model, spec, more) => gateway.offer({ id, model, spec, ...more });
    const disclosure = { retention: { value: 30, source: "Its privacy policy", as_of: "2026-01-05" } };
    world.small = await offer("north", "acme/swift", { name: "Swift", pricing: perMillion(0.15, 0.6) });
    const large = {
      name: "Atlas",
      description: `Reads long documents. ${HOSTILE} [x](javascript:alert(3))`,
      context_length: 1_000_000,
      input_modalities: ["text", "image"],
      supported_parameters: ["tools", "max_tokens"],
      pricing: { ...perMillion(3, 15), input_cache_read: "0.0000003" },
    };
    await offer("south", "acme/atlas", large, { options: { disclosure } });
    await offer("west", "other/flaky", { name: "Flaky" }, { reply: error(500) });
  });

  test("the front page's example runs there, and its receipt leads to /verify", async () => {
    const account = await gateway.account();
    const page = await browser.open("/");
    await tabTo(page, page.getByLabel("API key"));
    await page.keyboard.type(account.key);
    await page.keyboard.press("Enter");
    const { total_usage } = await page.getByText("Receipt verified").waitFor().then(account.credits);
    expect(total_usage).toBeGreaterThan(0);
    expect(await page.getByRole("status").textContent()).toContain(
      `$${total_usage.toFixed(12).replace(/0+$/, "")}`,
    );
    await inspect(page, "home");
    await page.getByRole("link", { name: "See each step" }).click();
    await page.getByRole("heading", { name: "It holds" }).waitFor();
  });

  test("the front page's curl and JavaScript run as they are shown", async () => {
    const account = await gateway.account();
    const page = await browser.open("/");
    const options = { cwd: ROOT, env: { PATH: process.env.PATH, WAYBILL_API_KEY: account.key } };
    const before = world.small.calls.length;
    for (const [language, program, ...flags] of [
      ["curl", "sh", "-c"],
      ["JavaScript", process.execPath, "--input-type=module", "-e"],
    ]) {
      await page.getByRole("radio", { name: language }).check();
      await page.getByRole("button", { name: /^Cop/ }).click();
      const copied = await page.evaluate(() => navigator.clipboard.readText());
      await promisify(execFile)(program, [...flags, copied], options);
    }
    const sent = world.small.calls.slice(before).map(({ body }) => body.messages);
    expect(sent).toEqual(Array(2).fill([{ role: "user", content: "Say hello." }]));
  });

  test("/models shows prices and health, and its search and filters stay in the address", async () => {
    // Failures for two accounts are an outage, which lasts only 30 seconds.
    for (let accounts = 0; accounts < 2; accounts++) await (await gateway.account()).chat("other/flaky");
    const page = await browser.open("/models");
    const cellsOf = (name) => page.getByRole("row", { name }).getByRole("cell").allTextContents();
    await page.getByRole("table").waitFor();
    expect(await cellsOf("Swift")).toEqual(["100K", "$0.15", "$0.60", "public", "Up"]);
    expect((await cellsOf("Flaky")).at(-1)).toBe("Down");
    await inspect(page, "models");

    for (const [label, value, names] of [
      ["Order", "price", ["Swift", "Flaky", "Atlas"]],
      ["Provider", "west", ["Flaky"]],
      ["Can do", "images", ["Atlas"]],
      ["Context", "128000", ["Atlas"]],
      ["Input price", "0.5", ["Swift"]],
      ["Lane", "attested", []],
    ]) {
      await page.getByLabel(label, { exact: true }).selectOption(value);
      await expect.poll(() => namesIn(page)).toEqual(names);
      await page.getByLabel(label, { exact: true }).selectOption({ index: 0 });
    }
    await page.getByLabel("Search").pressSequentially("LONG acme");
    await page.reload();
    await expect.poll(() => namesIn(page), { timeout: 20_000 }).toEqual(["Atlas"]);
  });

  test("a model's details open by keyboard, and its description stays text", async () => {
    const page = await browser.open("/models");
    await tabTo(page, page.getByRole("button", { name: "Atlas" }));
    await page.keyboard.press("Enter");
    const dialog = page.getByRole("dialog");
    await dialog.getByText("Keeps calls for 30 days (Its privacy policy, 2026-01-05)").waitFor();
    expect(await dialog.textContent()).toContain(`${HOSTILE} [x](javascript:alert(3))`);
    expect(await dialog.locator("img, [href^=javascript]").count()).toBe(0);
    await inspect(page, "models-details");
    await page.keyboard.press("Escape");
    await expect.poll(() => page.evaluate(() => document.activeElement.textContent)).toBe("Atlas");
  });

  test("three models are compared, and a fourth cannot be added", async () => {
    await gateway.offer({ model: "other/fourth" });
    const page = await browser.open("/models");
    for (const name of ["Swift", "Atlas", "Flaky"]) await page.getByLabel(`Compare ${name}`).check();
    expect(await page.getByLabel("Compare other/fourth").isDisabled()).toBe(true);
    await page.getByRole("button", { name: "Compare" }).click();
    const row = page.getByRole("dialog").getByRole("row", { name: "Output, a million" });
    await row.waitFor();
    expect(await row.getByRole("cell").allTextContents()).toEqual(["$0.60", "$15.00", "$2.00"]);
    await inspect(page, "models-comparison");
  });

  test("a list that cannot be fetched says so, and can be tried again", async () => {
    const page = await browser.open("/icon.svg");
    await page.route("**/api/v1/models", (route) => route.abort(), { times: 1 });
    await page.goto("/models");
    await page.getByRole("alert").getByText("could not be reached").waitFor();
    await inspect(page, "models-error");
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByRole("button", { name: "Atlas" }).waitFor();
  });
});

describe("/keep", () => {
  const statuses = (page) =>
    page.locator(".steps li").evaluateAll((steps) => steps.map(({ dataset }) => dataset.status));

  test("proves its hash against the log, and its search narrows the tables", async () => {
    await gateway.admin.data("POST", "/admin/jobs/tlog/run");
    const page = await browser.open("/keep");
    await page.getByText(/Entry \d+ of the log has this hash/).waitFor();
    await page.getByLabel("Search the tables").fill("sessionStorage");
    expect(await page.locator("h3:visible").allTextContents()).toEqual([
      "sessionStorage.api-key",
      "sessionStorage.admin-token",
    ]);
    await inspect(page, "keep");
  });

  test.each([
    ["an inventory that is not the one shown", "**/keep/inventory.json", (text) => `${text} `],
    ["a log entry that was changed", "**/tlog/lookup/*", (text) => text.replace("inventory", "anchor")],
  ])("fails %s", async (_, url, change) => {
    const page = await browser.open("/icon.svg");
    await page.route(url, async (route) =>
      route.fulfill({ body: change(await (await route.fetch()).text()) }),
    );
    await page.goto("/keep");
    await page.locator(".steps").waitFor();
    expect((await statuses(page)).at(-1)).toBe("failed");
  });

  test("is whole without JavaScript", async () => {
    const page = await browser.open("/keep", { javaScriptEnabled: false });
    expect(await page.getByRole("heading", { name: "generations", exact: true }).isVisible()).toBe(true);
  });
});

describe("/docs", () => {
  test("has every operation of the OpenAPI file, and each can be opened", async () => {
    const { paths } = (await gateway.anonymous.request("GET", "/openapi.json")).json;
    const ids = Object.values(paths).flatMap((methods) =>
      Object.values(methods).map((one) => one.operationId),
    );
    const page = await browser.open("/docs");
    await page.getByRole("heading", { name: "Model calls" }).waitFor();
    const folds = page.locator(".docs-operation");
    expect((await folds.evaluateAll((all) => all.map(({ id }) => id))).sort()).toEqual(ids.sort());
    await folds.evaluateAll((all) => all.map((fold) => fold.toggleAttribute("open")));
    await expect.poll(() => page.getByText(/^Needs /).count(), { timeout: 20_000 }).toBe(ids.length);
  });

  test("a route is found, and shows who may call it and its fields", async () => {
    const page = await browser.open("/docs");
    await page.getByLabel("Find a route").fill("post /api/v1/keys");
    const fold = page.locator("#post_api_v1_keys");
    await tabTo(page, fold.locator("summary"));
    await page.keyboard.press("Enter");
    await fold.getByText("Needs an API key of scope account.").waitFor();
    expect(await fold.getByRole("listitem").first().textContent()).toBe(
      "name string requiredUp to 100 characters.",
    );
    await inspect(page, "docs-route");
    await page.getByLabel("Find a route").fill("");
    await inspect(page, "docs");
  });

  test("a route that is sold by the call names each way to pay", async () => {
    const page = await browser.open("/docs#post_v1_chat_completions");
    expect(await page.getByText(/^Needs /).textContent()).toContain("or blind tokens, or an x402 payment.");
  });

  test("a link opens its route", async () => {
    const page = await browser.open("/docs#get_api_v1_credits");
    await page.getByText("balance_pico").waitFor();
  });
});
