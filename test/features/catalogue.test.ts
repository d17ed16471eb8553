// Every provider here has the address of a stand-in, whatever its preset says.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { scratchDir } from "../support/database.ts";
import { eventually, PRICING, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { PROVIDER_KEY, startProvider } from "../support/provider.ts";
import { answer, error } from "../support/replies.ts";

const gateway = useGateway({ wrapper: PROBE_WRAPPER });

/** A provider that takes its models from a stand-in's listing. `save` puts it again. */
async function listing(id, models, options, standIn) {
  const provider = await startProvider({ listing: models, ...standIn });
  const path = `/admin/providers/${id}`;
  const save = (more) =>
    gateway.admin.data("PUT", path, { ...options, ...more, base_url: provider.url, api_key: PROVIDER_KEY });
  onTestFinished(async () => {
    await gateway.admin.data("DELETE", path);
    await provider.close();
  });
  return Object.assign(provider, { path, save, saved: await save() });
}

const PLAIN = { dialect: "openai", discover: { prices: "listing" } };
const priced = (id, prompt = PRICING.prompt) => ({
  id,
  context_length: 8000,
  pricing: { ...PRICING, prompt },
});
const stored = async (id) =>
  (await gateway.admin.data("GET", "/admin/providers")).find((known) => known.id === id);
const lastAudit = async () => (await gateway.admin.data("GET", "/admin/audit")).at(-1);
const servedBy = async (reply) => (await gateway.claims((await reply).receipt)).provider;

async function pricesOf(prefix) {
  const models = (await gateway.anonymous.data("GET", "/v1/models")).filter(({ id }) =>
    id.startsWith(prefix),
  );
  return Object.fromEntries(models.map(({ id, pricing }) => [id, pricing.prompt]));
}

describe("a preset and a key", () => {
  test("serve the listed models that have a price, with the host's quirks", async () => {
    const groq = await listing("groq", [{ id: "llama-3.3-70b-versatile" }, { id: "whisper-large-v3" }], {
      preset: "groq",
    });
    expect(groq.saved).toMatchObject({
      served: ["llama-3.3-70b-versatile"],
      unpriced: ["whisper-large-v3"],
      prices_as_of: "2026-10-15",
    });
    const account = await gateway.account();
    // 10 tokens at $0.59 a million, and 5 at $0.79.
    expect((await account.chat("llama-3.3-70b-versatile")).usage.cost_pico).toBe("9850000");
    await account.chat("llama-3.3-70b-versatile", { stream: true });
    expect(groq.calls[1].body).not.toHaveProperty("stream_options");
  });

  test("serve a table's models where there is no listing, and Azure's key goes in its own header", async () => {
    const azure = await listing("azure", [], { preset: "azure", resource: "mine" }, { needsKey: false });
    const reply = await (await gateway.account()).chat("gpt-4o-mini", { max_tokens: 9 });
    expect(reply.usage.cost_pico).toBe("4500000");
    expect(azure.calls[0]).toMatchObject({
      headers: { "api-key": PROVIDER_KEY },
      body: { max_completion_tokens: 9 },
    });
    expect(azure.calls[0].headers).not.toHaveProperty("authorization");
  });
});

describe("a sync", () => {
  test("shows its changes in a dry run, saves nothing, and then makes the same ones", async () => {
    const provider = await listing("synced", [priced("s/kept"), priced("s/dearer"), priced("s/gone")], PLAIN);
    provider.listing = [priced("s/kept"), priced("s/dearer", "0.000003"), priced("s/new"), { id: "s/bare" }];
    const [before, audited] = [await pricesOf("s/"), await lastAudit()];

    const { code, stdout } = await runCli(["sync", "synced", "--dry-run", "--data", gateway.dataDir]);
    expect([code, ...stdout]).toEqual([
      0,
      "+ s/bare: no price",
      "~ s/dearer: prompt $1/M -> $3/M",
      "- s/gone",
      "+ s/new: prompt $1/M, completion $2/M",
      "Dry run: 4 changes, and nothing was saved. It would leave",
      "synced: 3 models; 1 more not served until they have a price",
    ]);
    const dry = await gateway.admin.data("POST", `${provider.path}/sync?dry_run=true`);
    for (const [query, body] of [["?dryrun=true"], ["", { dry_run: true }]])
      expect((await gateway.admin.request("POST", `${provider.path}/sync${query}`, body)).status).toBe(400);
    expect([await pricesOf("s/"), await lastAudit()]).toEqual([before, audited]);

    expect(await gateway.admin.data("POST", `${provider.path}/sync`)).toEqual({ ...dry, dry_run: false });
    expect(await pricesOf("s/")).toEqual({
      "s/dearer": "0.000003",
      "s/kept": "0.000001",
      "s/new": "0.000001",
    });
    expect(await lastAudit()).toMatchObject({
      action: "provider.synced",
      details: { models_added: 2, models_changed: 1, models_removed: 1 },
    });

    provider.listingStatus = 500;
    expect((await gateway.admin.request("POST", `${provider.path}/sync`)).error.message).toContain(
      "server_error",
    );
    expect(Object.keys(await pricesOf("s/"))).toHaveLength(3);
  });

  test("takes an empty listing for a fault, unless the server is a local one", async () => {
    const hosted = await listing("hosted", [priced("e/hosted")], PLAIN);
    const local = await listing("local", [{ id: "a" }], { preset: "ollama", discover: { prefix: "e/" } });
    hosted.listing = [];
    local.listing = null;
    expect((await gateway.admin.data("POST", "/admin/jobs/catalogue-refresh/run")).counts.failed).toBe(1);
    expect(await pricesOf("e/")).toEqual({ "e/hosted": "0.000001" });
    expect((await gateway.admin.request("POST", `${hosted.path}/sync`)).error.message).toContain(
      "discover = false",
    );
    expect(await hosted.save()).toMatchObject({ served: ["e/hosted"], listing_error: "empty_reply" });
    expect((await hosted.save({ discover: false })).served).toEqual([]);
    expect((await hosted.save()).listing_error).toBeNull();
  });

  test("gives a model that is listed again its imported price and its place, for 30 days", async () => {
    const all = [priced("d/stays"), { id: "d/promoted" }, priced("d/waiting")];
    const provider = await listing("delisting", all, { ...PLAIN, shadow: true });
    const post = (action, body) => gateway.admin.data("POST", `${provider.path}/${action}`, body);
    const list = (models) => {
      provider.listing = models;
      return post("sync");
    };
    await post("prices", { data: [priced("d/promoted", "0.000007")] });
    await post("promote", { models: ["d/stays", "d/promoted"] });

    expect(await list(all.slice(0, 1))).toMatchObject({
      changes: [{ after: null }, { after: null }],
      served: ["d/stays"],
      shadow: [],
      unpriced: [],
    });
    expect(await pricesOf("d/")).toEqual({ "d/stays": "0.000001" });
    expect(await stored("delisting")).toMatchObject({ imported: [], in_shadow: [] });
    expect(await list(all)).toMatchObject({ served: ["d/promoted", "d/stays"], shadow: ["d/waiting"] });
    expect((await pricesOf("d/"))["d/promoted"]).toBe("0.000007");

    await list(all.slice(0, 1));
    await gateway.db.sql("update offers set delisted_at = delisted_at - interval '31 days'");
    await gateway.admin.data("POST", "/admin/jobs/retention/run");
    expect(await list(all)).toMatchObject({ served: ["d/stays"], unpriced: ["d/promoted"] });
  });

  test("is the only reader of a manual provider's listing", async () => {
    const provider = await listing("manual", [priced("m/a")], {
      ...PLAIN,
      discover: { prices: "listing", manual: true },
    });
    await gateway.admin.data("POST", "/admin/jobs/catalogue-refresh/run");
    expect(await pricesOf("m/")).toEqual({});
    await gateway.admin.data("POST", `${provider.path}/sync`);
    expect((await provider.save()).served).toEqual(["m/a"]);
  });
});

describe("an import", () => {
  const cost = { input: 3, output: 15 };
  const FILE = {
    acme: { models: { bare: { cost }, listed: { cost }, mine: { cost }, extra: { cost }, draws: {} } },
  };

  test("prices what is listed, outlasts a save and a sync, yields to the operator, and can be cleared", async () => {
    const models = [{ ...priced("i/mine"), upstream_id: "mine" }];
    const discover = { prices: "listing", prefix: "i/" };
    const provider = await listing("acme", [{ id: "bare" }, priced("listed")], {
      dialect: "openai",
      discover,
      models,
    });
    const before = await pricesOf("i/");
    const dry = await gateway.admin.data("POST", `${provider.path}/prices?dry_run=true`, FILE);
    expect(dry).toMatchObject({
      changes: [{ model: "i/bare" }, { model: "i/listed", before: { pricing: PRICING } }],
      skipped: [{ model: "draws" }, { model: "i/mine" }],
      unknown: 1,
    });
    expect(await pricesOf("i/")).toEqual(before);

    const file = join(scratchDir(), "api.json");
    writeFileSync(file, `\uFEFF${JSON.stringify(FILE, null, 2).replaceAll("\n", "\r\n")}`);
    const { stdout } = await runCli(["prices", "acme", file, "--add", "--data", gateway.dataDir]);
    expect(stdout.slice(-2)).toEqual(["3 changes, leaving", "acme: 4 models"]);
    await provider.save();
    await gateway.admin.data("POST", `${provider.path}/sync`);
    expect(await pricesOf("i/")).toEqual({
      "i/bare": "0.000003",
      "i/extra": "0.000003",
      "i/listed": "0.000003",
      "i/mine": "0.000001",
    });
    // 10 tokens at $3 a million, and 5 at $15.
    expect((await (await gateway.account()).chat("i/extra")).usage.cost_pico).toBe("105000000");
    expect(provider.calls[0].body.model).toBe("extra");

    await gateway.admin.data("DELETE", `${provider.path}/prices`);
    expect(await pricesOf("i/")).toEqual(before);
  });

  test("takes OpenRouter's list by our callers' names, and names the fault in any other file", async () => {
    const { path } = await listing("routed", [{ id: "a" }], {
      dialect: "openai",
      discover: { prices: "none", prefix: "r/" },
    });
    await gateway.admin.data("POST", `${path}/prices`, { data: [priced("r/a", "0.000007")] });
    expect(await pricesOf("r/")).toEqual({ "r/a": "0.000007" });
    for (const [file, words] of [
      [FILE, 'no provider "routed"'],
      [{ a: 1 }, "neither"],
      [{ data: [] }, "no models"],
      ["{", "not valid JSON"],
    ]) {
      expect(await gateway.admin.request("POST", `${path}/prices`, file)).toMatchObject({
        status: 400,
        error: { message: expect.stringContaining(words) },
      });
    }
  });

  test("loses none of several changes that race", async () => {
    const ids = ["a", "b", "c", "d", "e"].map((name) => `race/${name}`);
    const { path } = await listing(
      "raced",
      ids.map((id) => ({ id })),
      PLAIN,
    );
    await Promise.all(
      ids.flatMap((id) => [
        gateway.admin.data("POST", `${path}/prices`, { data: [priced(id)] }),
        gateway.admin.data("POST", `${path}/sync`),
      ]),
    );
    expect(Object.keys(await pricesOf("race/"))).toEqual(ids);
  });
});

describe("an offer in shadow", () => {
  test("is hidden from callers and gets none of their calls, until it is promoted", async () => {
    const [account, tester] = [await gateway.account(), await gateway.account()];
    const old = await gateway.offer({ model: "sh/shared" });
    const options = { ...PLAIN, shadow: true, shadow_accounts: [tester.id] };
    const fresh = await listing("fresh", [priced("sh/shared", "0"), priced("sh/only")], options);
    expect(fresh.saved).toMatchObject({ served: [], shadow: ["sh/only", "sh/shared"] });
    const preferFresh = { provider: { order: ["fresh"] } };
    expect(await pricesOf("sh/")).toEqual({ "sh/shared": "0.000001" });
    expect(await servedBy(account.chat("sh/shared", preferFresh))).toBe(old.id);
    expect((await account.chat("sh/only")).error.type).toBe("model_not_found");
    expect(fresh.calls).toEqual([]);
    expect(await servedBy(tester.chat("sh/only"))).toBe("fresh");

    fresh.listingStatus = 500;
    await gateway.admin.data("POST", "/admin/jobs/probes/run");
    expect(await stored("fresh")).toMatchObject({
      in_shadow: ["sh/only", "sh/shared"],
      probe_failed_at: expect.any(String),
    });
    fresh.listingStatus = 200;

    const { stdout } = await runCli(["promote", "fresh", "sh/shared", "--data", gateway.dataDir]);
    expect(stdout[0]).toBe("~ sh/shared: shadow true -> false");
    expect(await fresh.save()).toMatchObject({ served: ["sh/shared"], shadow: ["sh/only"] });
    expect(await servedBy(account.chat("sh/shared", preferFresh))).toBe("fresh");
    expect((await gateway.admin.data("POST", `${fresh.path}/demote`)).served).toEqual([]);
    expect(
      (await gateway.admin.request("POST", `${fresh.path}/promote`, { models: ["sh/typo"] })).status,
    ).toBe(404);
  });

  test("is what a model becomes when an import first prices it, if the operator asks", async () => {
    const { path } = await listing("late", [{ id: "l/bare" }, priced("l/served")], PLAIN);
    const data = [priced("l/bare"), priced("l/served", "0.000009")];
    expect(await gateway.admin.data("POST", `${path}/prices?shadow=true`, { data })).toMatchObject({
      served: ["l/served"],
      shadow: ["l/bare"],
    });
  });
});

describe("a provider that is out of credit", () => {
  async function emptied(model) {
    const models = [priced(model), priced(`${model}-too`)];
    const empty = await listing("empty", models, PLAIN, { reply: error(402) });
    const other = await gateway.offer({ model });
    const ask = async (name = model) =>
      (await gateway.account()).chat(name, { provider: { order: ["empty"] } });
    expect(await servedBy(ask())).toBe(other.id);
    await eventually(async () => expect((await stored("empty")).out_of_credit_until).not.toBeNull());
    empty.reply = answer();
    return { empty, other, ask };
  }

  test("comes back at once when it is saved again", async () => {
    const { empty, ask } = await emptied("c/saved");
    await empty.save();
    expect(await servedBy(ask())).toBe("empty");
  });

  test("leaves routing for five minutes, for every account and model", async () => {
    const { empty, other, ask } = await emptied("c/waited");
    await probeOf(gateway).skip(280_000);
    await gateway.admin.data("POST", "/admin/jobs/probes/run");
    expect(await servedBy(ask())).toBe(other.id);
    const refused = await ask("c/waited-too");
    expect(refused).toMatchObject({
      status: 502,
      error: { message: expect.stringContaining("empty: out_of_credit") },
    });
    expect(Number(refused.headers.get("retry-after"))).toBeLessThanOrEqual(20);
    expect(empty.calls).toHaveLength(1);

    await probeOf(gateway).skip(20_000);
    expect(await servedBy(ask())).toBe("empty");
  });
});
