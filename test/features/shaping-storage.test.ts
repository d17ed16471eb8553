import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { clientOf } from "../support/client.ts";
import { startCollector } from "../support/collector.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { says } from "../support/provider.ts";
import { COUNTING_WRAPPER, rotated, saying, shapedKey } from "../support/shaping.ts";

const gateway = useGateway({ wrapper: COUNTING_WRAPPER });

test("a team lists its own keys' settings, without secrets, and their changes are in its audit chain", async () => {
  const account = await gateway.account();
  const team = await account.data("POST", "/api/v1/teams", { name: "Shop" });
  const admin = await account.newKey({ team_id: team.id, role: "admin" });
  await shapedKey(account, { guardrails: { max_input_chars: 1 } });
  const tracing = { type: "otlp", endpoint: "https://a.traces.example/b", headers: { "x-key": "c" } };
  const old = await shapedKey(admin, { guardrails: { max_input_chars: 2 }, tracing });
  const successor = await rotated(admin, old);

  const { json } = await admin.request("GET", "/api/v1/key-settings?limit=2");
  const rest = await admin.data("GET", `/api/v1/key-settings?cursor=${json.next_cursor}`);
  const shown = { type: "otlp", host: "*.traces.example", header_names: ["x-key"], include_content: false };
  const set = { routing: null, guardrails: expect.objectContaining({ max_input_chars: 2 }), tracing: shown };
  expect([...json.data, ...rest]).toEqual([
    { hash: admin.hash, routing: null, guardrails: null, tracing: null },
    { hash: old.hash, ...set },
    { hash: successor.hash, ...set },
  ]);
  const entries = await admin.data("GET", `/api/v1/teams/${team.id}/audit`);
  expect(entries.filter(({ action }) => action.endsWith("_set"))).toMatchObject([
    { action: "key.guardrails_set", subject: old.hash },
    { action: "key.tracing_set", subject: old.hash },
  ]);
});

test("nothing that an owner saved or a guardrail matched is readable anywhere, and it goes with its key", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: says({ text: `${marker("answer")}@example.org` }) });
  const tools = [{ type: "function", function: { name: "f", description: marker("tool") } }];
  await account.data("PUT", "/api/v1/presets/p", {
    models: [provider.model],
    system: marker("system"),
    description: marker("about"),
    tools,
  });
  await account.data("PUT", "/api/v1/routes/r", {
    models: [provider.model],
    name: marker("title"),
    stop: [marker("stop")],
  });
  const key = await shapedKey(account, {
    routing: { aliases: { [marker("alias")]: "@preset/p" } },
    guardrails: { denied_phrases: [marker("phrase")], output: { personal_data: "block" } },
  });
  const tracing = {
    type: "otlp",
    endpoint: `https://${marker("host")}.traces.example/${marker("path")}`,
    headers: { "x-key": marker("header") },
  };
  const idle = await shapedKey(account, { tracing });
  const replies = [await account.request("GET", `/api/v1/keys/${idle.hash}/tracing`)];
  for (const text of [marker("phrase"), marker("prompt")]) {
    for (const stream of [false, true]) {
      const headers = { "idempotency-key": randomUUID() };
      replies.push(
        await key.chat(marker("alias"), { ...saying(text), stream, cache: { mode: "exact" } }, { headers }),
      );
    }
  }
  expect(replies.slice(1).map(({ error }) => error.type)).toEqual(Array(4).fill("guardrail_blocked"));
  await gateway.expectReconciled();
  const kept = { ...(await everythingKept(gateway)), replies: replies.map(({ text }) => text).join() };
  expect(placesWith(kept, [STEM])).toEqual([]);

  const rows = async () => {
    await gateway.expectReconciled();
    return (await gateway.db.sql("select line from key_shaping where account_id = $1", account.id)).map(
      ({ line }) => line,
    );
  };
  const successor = await rotated(account, key);
  for (const { hash } of [idle, key]) await account.data("DELETE", `/api/v1/keys/${hash}`);
  expect(await rows()).toEqual([key.hash]);
  await account.data("DELETE", `/api/v1/keys/${successor.hash}`);
  expect(await rows()).toEqual([]);
});

test("a rotated key keeps its aliases, guardrails and tracing, in a cold isolate and under a new APP_SECRET", async () => {
  const variables = { ALLOW_LOOPBACK: "true" };
  const [first, collector] = [await startGateway({ variables }), await startCollector()];
  onTestFinished(() => Promise.all([first.stop(), collector.close()]));
  const [provider, account] = [await first.offer(), await first.account()];
  await account.data("PUT", "/api/v1/routes/r", { models: [provider.model] });
  await account.data("PUT", "/api/v1/presets/p", { models: [provider.model], system: "Kept." });
  const old = await shapedKey(account, {
    routing: { aliases: { mine: "@preset/p" } },
    guardrails: { input: { personal_data: "redact" } },
    tracing: { type: "otlp", endpoint: collector.url },
  });
  const [second, third] = await rotated(account, old).then(async (key) => [key, await rotated(account, key)]);
  await first.expectReconciled();
  await first.stack.stop();

  const file = join(first.dataDir, "secrets.json");
  const secrets = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...secrets, app_secret: randomBytes(32).toString("hex") }));
  const restart = (more) =>
    startGateway({ database: first.db, dataDir: first.dataDir, variables: { ...variables, ...more } });
  const rotating = await restart({ APP_SECRET_PREVIOUS: secrets.app_secret });
  await rotating.admin.data("POST", "/admin/jobs/reseal/run").finally(rotating.stop);
  const next = await restart({});
  onTestFinished(next.stop);
  const ask = ({ key }, model) => clientOf(next.url, key).chat(model, saying("ada@example.org"));

  // The isolate has the catalogue and the keys, and not yet this account's settings.
  await (await next.account()).chat(provider.model);
  first.db.isDown = true;
  const refused = await ask(third, provider.model);
  first.db.isDown = false;
  expect([refused.error.type, provider.calls.length]).toEqual(["database_unavailable", 1]);

  const replies = [await ask(third, provider.model), await ask(second, "mine"), await ask(old, "@route/r")];
  expect(provider.calls.slice(1).map(({ body }) => body.messages.map(({ content }) => content))).toEqual([
    ["[redacted]"],
    ["Kept.", "[redacted]"],
    ["[redacted]"],
  ]);
  await eventually(() => expect(replies.filter(collector.spanOf)).toHaveLength(3));
});
