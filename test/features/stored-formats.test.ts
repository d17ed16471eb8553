// What an earlier release stored or gave out opens whole. docs/compatibility.md says how to add a fixture.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createPublicClient, erc20Abi, http } from "viem";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { decrypterFor } from "../../cli/backup/age-keys.ts";
import { checkArchive } from "../../cli/backup/archive.ts";
import { startLocalChain } from "../../cli/chain/local-chain.ts";
import { PublicLog } from "../../cli/gateway/public-log.ts";
import { readRunningStack } from "../../cli/local/data-dir.ts";
import { openEmbedded } from "../../cli/postgres/embedded.ts";
import { ROOT } from "../../cli/project.ts";
import { openWalletFolder } from "../../cli/proxy/folder.ts";
import { startRelay } from "../../cli/relay/server.ts";
import { checkAudit, readAuditFiles } from "../../cli/verify/audit.ts";
import { readSaved } from "../../cli/verify/saved-files.ts";
import { cosignNewest } from "../../cli/witness/cosign.ts";
import { openState } from "../../cli/witness/state.ts";
import { splitCallId, unpackSignature } from "../../core/dialects/neutral/signatures.ts";
import { isOurId, signatureOf } from "../../core/dialects/responses/ids.ts";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { checkFor } from "../../core/proofs/saved.ts";
import { epochSha256, keysOfEpoch } from "../../core/tokens/directory.ts";
import { checkStatement, obliviousFetch, verdictOf, verifyAttestation } from "../../sdk/index.ts";
import { Item } from "../../web/chat/history/shapes.ts";
import { Cipher, VAULT_VERSION } from "../../web/chat/vault/cipher.ts";
import { readExport } from "../../web/chat/vault/file.ts";
import { fixturesOf } from "../compatibility/fixtures.ts";
import { firstChangeOf } from "../compatibility/rotation.ts";
import { consoleFilesOf, privateClientOf, setClock, startStage } from "../compatibility/stage.ts";
import { APPLIED_MIGRATIONS, restoreDataDir } from "../compatibility/storage.ts";
import { APPROVALS, approved } from "../support/agents.ts";
import { outcomeOf } from "../support/batches.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { seen } from "../support/courier/slack.ts";
import { alertOf, RATED } from "../support/courier/world.ts";
import { scratchDir } from "../support/database.ts";
import { eventually } from "../support/gateway.ts";
import { personAt } from "../support/passkey.ts";
import { PROVIDER_KEY } from "../support/provider.ts";
import { saying } from "../support/shaping.ts";
import { tokenHeaders } from "../support/tokens.ts";

const MODEL = "made-up/model";
const ANSWER = "Hello there.";
const tested = new Set();

/** A test of one or more rows of the table, named by their first two cells. It counts only where there is a fixture to open. */
function opens(rows, what, check) {
  const named = [rows].flat();
  for (const row of named) tested.add(row);
  test(`${named.map((row) => row.split(" | ")[0]).join("; ")}: ${what}`, check);
}

/** What `waybill verify` proves of these files, offline. */
async function provedOf(paths, trust, bodies = {}) {
  const check = checkFor(await readSaved(paths), bodies);
  const { ok, steps } = await verdictOf((report) => check(trust, report));
  expect({ ok, failed: steps.filter(({ status }) => status === "failed") }).toEqual({ ok: true, failed: [] });
  return steps.flatMap(({ status, says }) => (status === "proved" ? says : [])).join("\n");
}

/** Each path in some JSON with its type, such as `.data[].id string`. */
function shapeOf(value, at = "") {
  if (Array.isArray(value)) return value.flatMap((item) => shapeOf(item, `${at}[]`));
  if (value === null) return [];
  if (typeof value !== "object") return [`${at} ${typeof value}`];
  return Object.entries(value).flatMap(([name, item]) => shapeOf(item, `${at}.${name}`));
}

/** For a format that only other people's programs read: today's file must have each field that they found. */
function expectFieldsKept(earlier, today) {
  const kept = new Set(shapeOf(today));
  expect(shapeOf(earlier).filter((field) => !kept.has(field))).toEqual([]);
}

describe.each(fixturesOf("deployment"))("$name", (fixture) => {
  const held = fixture.json("held.json");
  const trust = { logKey: fixture.text("log.key"), keys: fixture.json("jwks.json") };
  let [stage, database, gateway, account, quiet] = [];

  beforeAll(() => setClock(held.at));
  beforeAll(async () => {
    const dataDir = await restoreDataDir(fixture);
    database = await openEmbedded(join(dataDir, "postgres"));
    stage = await startStage({ dataDir, database, witness: openState(fixture.path("witness")) });
    ({ gateway } = stage);
    [account, quiet] = [held.key, held.quiet_key].map((key) => clientOf(gateway.url, key));
    stage.slack.messages.push(...held.slack_messages);
  });
  afterAll(async () => {
    try {
      await gateway?.expectReconciled();
    } finally {
      await stage?.stop();
      await database?.close();
    }
  });

  const sent = () => stage.provider.calls.at(-1);
  const copyOf = (folder) => {
    const dir = scratchDir();
    cpSync(fixture.path(folder), dir, { recursive: true });
    return dir;
  };
  const rootAt = (ts) => stage.slack.messages.find((message) => message.ts === ts);
  const shows = (ts, posts) =>
    eventually(() => expect(stage.slack.posts({ ts }).map(seen)).toMatchObject(posts));

  // What lapses within minutes comes first.
  opens("Telegram's link codes | `wb-link-v1-`", "one links a chat", async () => {
    await stage.telegram.register(gateway);
    expect(await stage.telegram.person().say(`/start ${held.link_code}`)).toContain("is linked as");
  });

  const ACCOUNT = "Account storage and its JSON | `totals.format` = 3";
  opens(ACCOUNT, "an agent's rulebook and its pending approval stand", async () => {
    const agent = clientOf(gateway.url, held.agent_key);
    await account.data("POST", `${APPROVALS}/${held.approval_id}/approve`);
    expect((await agent.chat("made-up/dear", {}, approved(held.approval_id))).status).toBe(200);
    expect((await agent.chat("made-up/dear")).error.type).toBe("agent_approval_required");
  });

  opens(ACCOUNT, "a charge that was never shipped reaches Postgres", async () => {
    expect(fixture.text("postgres.sql")).not.toContain(held.unshipped_id);
    expect((await quiet.credits()).balance_usd).toBe("0.99996");
    expect(await quiet.generation(held.unshipped_id)).toMatchObject({ model: MODEL, total_cost: 0.00002 });
  });

  const POSTGRES = "Postgres | By migration";
  opens(POSTGRES, "no migration that had been applied has changed", async () => {
    const applied = fixture.json("migrations.json").map(Object.values);
    const [{ rows }] = await database.run([{ query: APPLIED_MIGRATIONS, params: [] }]);
    expect(rows.slice(0, applied.length)).toEqual(applied);
  });

  opens(POSTGRES, "the ledger, a receipt, a refund and the catalogue are as they were", async () => {
    const ledger = await quiet.data("GET", "/api/v1/ledger");
    expect(ledger.map(({ kind, amount_pico }) => `${kind} ${amount_pico}`)).toEqual([
      "credit 1000000000000",
      "charge -20000000",
      "charge -20000000",
    ]);
    const { receipt } = await quiet.data("GET", `/api/v1/receipts/${ledger[1].generation_id}`);
    expect(receipt).toBe(fixture.json("call/receipt.json").data.receipt);
    expect(await account.data("GET", "/api/v1/refunds")).toMatchObject([{ amount_usd: "0.000196" }]);
    const listed = await gateway.anonymous.data("GET", "/api/v1/models");
    expect(listed.find(({ id }) => id === "made-up/dear").pricing).toMatchObject({ prompt: "0.000003" });
  });

  opens("API keys | `sk-wb-v1-`", "one opens its account", async () => {
    expect(await quiet.data("GET", "/api/v1/key")).toMatchObject({
      workspace_id: held.quiet_id,
      scope: "account",
    });
  });

  opens("Sealed values | `v1.`", "the provider's key is sent, and the signing key signs", async () => {
    const { receipt } = await account.chat(MODEL);
    expect(sent().key).toBe(PROVIDER_KEY);
    expect(await provedOf([receipt], { keys: trust.keys })).toContain("$0.00002");
  });

  const OBJECTS = "Guard, Cache, Batch, Limiter, Till, Thread and Desk storage | `format.version` = 1";
  opens(OBJECTS, "a Guard gives a retry its first reply", async () => {
    const { id, content } = await account.chat(MODEL, {}, { headers: { "idempotency-key": "first" } });
    expect([id, content]).toEqual([held.retried_id, ANSWER]);
  });

  opens([OBJECTS, "Cache entries | `ENTRY_FORMAT` = 1"], "a Cache answers for nothing", async () => {
    const { headers, content } = await account.chat(MODEL, { cache: { mode: "exact" } });
    expect([headers.get("x-waybill-cache"), content]).toEqual(["hit", ANSWER]);
  });

  opens([OBJECTS, "Sealed content | first byte 1"], "a Batch gives its labels and results", async () => {
    const { metadata, output } = await outcomeOf(account, { id: held.batch_id });
    expect(metadata).toEqual({ job: "nightly" });
    expect(
      output.map(({ custom_id, response }) => [custom_id, response.body.choices[0].message.content]),
    ).toEqual([
      ["line-1", ANSWER],
      ["line-2", ANSWER],
    ]);
  });

  opens(OBJECTS, "a Limiter knows an update that it has seen", async () => {
    await stage.telegram.register(gateway);
    const person = stage.telegram.person();
    await stage.telegram.deliver({ ...person.updateOf("/help"), update_id: held.telegram_update_id });
    expect(person.got).toEqual([]);
    await stage.telegram.deliver({ ...person.updateOf("/help"), update_id: 1 });
    expect(person.got).toHaveLength(1);
  });

  opens(OBJECTS, "a Till refuses a spent token", async () => {
    const headers = tokenHeaders([{ text: held.spent_token }]);
    expect((await gateway.anonymous.chat(MODEL, {}, { headers })).error?.type).toBe("token_spent");
  });

  opens(OBJECTS, "a Desk adds a repeated alert to its thread", async () => {
    await stage.slack.botSays(alertOf("[FIRING:1] DiskFull"));
    await shows(held.alert_ts, [{ text: ANSWER }, { note: "This alert has fired again." }]);
  });

  opens(OBJECTS, "a Thread takes a reply that does not mention it", async () => {
    await stage.slack.say("Second question", rootAt(held.mention_ts));
    await shows(held.mention_ts, [{ text: ANSWER }, { text: ANSWER, buttons: RATED }]);
  });

  opens(
    "The mark in the courier's posts | `waybill:`",
    "an earlier answer is known as the model's",
    async () => {
      await stage.slack.mention("Third question", rootAt(held.mention_ts));
      await eventually(() => expect(sent().body.messages.at(-1).content).toContain("Third question"));
      expect(sent().body.messages.slice(0, 2)).toEqual([
        { role: "user", content: expect.stringContaining("First question") },
        { role: "assistant", content: ANSWER },
      ]);
      await eventually(() =>
        expect(seen(stage.slack.posts({ ts: held.mention_ts }).at(-1)).buttons).toEqual(RATED),
      );
    },
  );

  opens("Routes, presets and per-key settings | first line `1`", "each shapes a call", async () => {
    await account.chat("@route/warm");
    expect(sent().body).toMatchObject({ model: MODEL, temperature: 0.25 });
    await account.chat("@preset/brief");
    expect(sent().body.messages).toEqual([{ role: "system", content: "Be brief." }, ...HELLO]);
    const shaped = clientOf(gateway.url, held.shaped_key);
    expect((await shaped.chat("short")).content).toBe(ANSWER);
    expect((await shaped.chat(MODEL, saying("swordfish"))).error.type).toBe("guardrail_blocked");
  });

  opens("A schedule's kept reply | `v` = 1", "it is read back, with its prompt", async () => {
    const path = `/api/v1/schedules/${held.schedule_id}`;
    expect((await account.data("GET", path)).prompt).toBe("What is new?");
    expect(await account.data("GET", `${path}/runs`)).toMatchObject([
      {
        reply: ANSWER,
        finish_reason: "stop",
        reply_truncated: false,
        receipt_salt: expect.stringMatching(/^\w{32}$/),
      },
    ]);
  });

  opens("Invites | `wb-invite-v1-`", "one lets its holder join", async () => {
    const { json } = await personAt(gateway).join(held.invite_code);
    const member = clientOf(gateway.url, json.key);
    expect((await member.data("GET", "/api/v1/key")).role).toBe("dev");
    expect(await member.data("GET", "/api/v1/teams")).toMatchObject([{ name: "Harbour" }]);
  });

  opens("Relay keys | `sk-wb-relay-v1-`", "a relay is let through with one", async () => {
    const target = new URL(GATEWAY_PATH, gateway.url);
    const relay = await startRelay({ gateway: target, key: held.relay_key, host: "127.0.0.1", port: 0 });
    onTestFinished(relay.close);
    const reply = await obliviousFetch({ relay: relay.url })("https://gateway.example/.well-known/jwks.json");
    expect(await reply.json()).toEqual(trust.keys);
  });

  opens("Receipts | `v` = 1", "one proves its bodies, its anchor and its charge", async () => {
    const [request, response, salt] = ["request.json", "reply.json", "salt.txt"].map((file) =>
      fixture.text(`call/${file}`),
    );
    const proved = await provedOf([fixture.path("call/receipt.json")], trust, { request, response, salt });
    for (const words of ["$0.00002", "this request", "this reply", "are in the log", "logged prices"])
      expect(proved).toContain(words);
  });

  opens("Shareable receipts | `v` = 1", "one verifies", async () => {
    expect(await provedOf([fixture.path("call/shareable.json")], trust)).toContain(MODEL);
  });

  opens("Receipts of refunds and settlements | `v` = 1", "a refund's verifies", async () => {
    expect(await provedOf([fixture.path("refund.jws")], trust)).toContain(
      "$0.000196 of $0.00021 is refunded",
    );
  });

  opens(
    "Log entries, and the trees that they name | `v` = 1",
    "the log is whole, and proves an old receipt",
    async () => {
      const log = new PublicLog(gateway.url);
      const { checkpoint } = fixture.json("witness/witness.json").log;
      const [, size, root] = checkpoint.split("\n");
      const kinds = new Set();
      for await (const entry of log.entries({ size: Number(size), root: Buffer.from(root, "base64") }))
        kinds.add(JSON.parse(entry).kind);
      expect([...kinds].sort().join(" ")).toBe(
        "anchor audit_heads inventory measurements ohttp_key prices receipt_key token_keys",
      );
      const { receipt, claims } = fixture.json("call/receipt.json").data;
      const proof = fixture.json("call/proof.json").data;
      expect(await provedOf([receipt, fixture.path("call/proof.json")], trust)).toContain("log");
      expect(await quiet.data("GET", `/api/v1/receipts/${claims.id}/proof?size=${size}`)).toMatchObject({
        ...{ leaf_index: proof.leaf_index, root: proof.root, hashes: proof.hashes },
      });
    },
  );

  const STATEMENTS = "Statements and manifests | `v` = 1, or 2 for a statement with purchases of tokens";
  opens(STATEMENTS, "a bill is proved to be its receipts, and one with tokens verifies", async () => {
    expect(await provedOf([fixture.path("pack")], trust)).toContain("$0.99998");
    const files = ["pack/statement.json", "statement-with-tokens.json"];
    expect(files.map((file) => fixture.json(file).data.statement.v)).toEqual([1, 2]);
    expect(await provedOf([fixture.path(files[1])], trust)).toContain("tokens");
  });

  const EXPORTS = "An account's export, and a download of calls | `v` = 1";
  opens(EXPORTS, "today's have every field, and an export's statement still verifies", async () => {
    const linesOf = (text) =>
      text
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    const byType = (text) => linesOf(text).map((line) => ({ [line.type]: line }));
    const today = await consoleFilesOf(account);
    expectFieldsKept(byType(fixture.text("export.jsonl")), byType(today["export.jsonl"]));
    expect(linesOf(today["export.jsonl"])[0]).toMatchObject({ format: "waybill-export", v: 1 });
    const { data: earlier, ...head } = fixture.json("calls.json");
    const { data: calls, ...headToday } = JSON.parse(today["calls.json"]);
    expect(headToday).toMatchObject(head);
    expect(calls.slice(-earlier.length)).toMatchObject(earlier);
    const { data } = linesOf(fixture.text("export.jsonl")).find(({ type }) => type === "statement");
    expect((await verdictOf((report) => checkStatement(data, trust, report))).ok).toBe(true);
  });

  opens(
    "Audit entries and exports, and agents' events | `v` = 1",
    "saved pages verify, and stored chains go on",
    async () => {
      const soundness = async (pages) => (await checkAudit(pages, trust.keys))[0];
      const agent = clientOf(gateway.url, held.agent_key);
      for (const [file, client, path] of [
        ["audit.json", quiet, "/api/v1/audit"],
        ["agent-events.json", agent, "/api/v1/agents/me/events"],
      ]) {
        const { data } = fixture.json(file);
        const sound = `is sound: ${data.length} entries, ending at ${data.length} with ${data.at(-1).hash}`;
        expect(await soundness(await readAuditFiles([fixture.path(file)]))).toContain(sound);
        await (client === quiet
          ? quiet.newKey()
          : account.data("POST", `/api/v1/agents/${data[0].subject}/kill`));
        const { json } = await client.request("GET", path);
        expect(json.data.length).toBeGreaterThan(data.length);
        expect(json.data.slice(0, data.length)).toEqual(data);
        expect(await soundness([json])).toContain("is sound");
      }
    },
  );

  opens("Agents' certificates and track records | `v` = 1", "the gateway verifies them", async () => {
    const check = (body) => gateway.anonymous.data("POST", "/api/v1/agents/certificates/verify", body);
    expect(await check({ signed: held.certificate })).toMatchObject({
      valid: true,
      claims: { at_least: { calls: 1 } },
    });
    expect(await check({ signed: held.track_record, inclusion: held.track_proof })).toMatchObject({
      valid: true,
      claims: { receipts: 1, cost_pico: "20000000" },
    });
  });

  opens("The published inventory | `version` = 1", "today's has every field", async () => {
    const [{ commit, ...earlier }, today] = [
      fixture.json("inventory-excerpt.json"),
      await gateway.anonymous.data("GET", "/keep/inventory.json"),
    ];
    expectFieldsKept(earlier, today);
    // Its commit is null outside a repository.
    expect(today).toMatchObject({
      version: earlier.version,
      commit: expect.toBeOneOf([null, expect.any(String)]),
    });
  });

  opens("A week's token keys, as they are logged | `v1`", "they hash to their entry in the log", async () => {
    const directory = fixture.json("token-directory.json");
    const [{ epoch }] = directory["token-keys"];
    const { entry } = await gateway.anonymous.data(
      "GET",
      `/tlog/lookup/${epochSha256(epoch, keysOfEpoch(directory, epoch))}`,
    );
    expect(JSON.parse(entry)).toMatchObject({ kind: "token_keys", epoch: 2931 });
  });

  opens("Attestation evidence | `v` = 1", "the SDK verifies it by the logged allow-list", async () => {
    const { sha256, evidence } = fixture.json("evidence.json").data;
    const asOf = JSON.parse(evidence).at * 1000;
    expect(
      await verifyAttestation(gateway.url, sha256, { ...trust, allowSimulated: true }, asOf),
    ).toMatchObject({
      provider: "enclave",
      measurements: { tee: "simulated", measurement: "5e".repeat(48) },
    });
  });

  opens("A wallet, and the proxy's `log.json` | `format` = 1", "its tokens pay for a call", async () => {
    const folder = await openWalletFolder(copyOf("proxy"));
    onTestFinished(folder.release);
    expect(folder.pinned).toMatchObject({
      key: trust.logKey,
      checkpoint: expect.stringContaining("gateway.example/tlog\n"),
    });
    const { fetch: send, wallet } = await privateClientOf(gateway, folder, folder.pinned.key);
    // Of 2^28 pico-USD each.
    expect(wallet.balance()).toEqual({ usd: "0.004831838208", pending_usd: "0", tokens: 18 });
    const body = JSON.stringify({ model: MODEL, messages: HELLO });
    const reply = await send("https://gateway.example/v1/chat/completions", { method: "POST", body });
    expect((await reply.json()).choices[0].message.content).toBe(ANSWER);
    await wallet.tidy();
  });

  opens(
    "A witness's state | `format` = 1",
    "it goes on from the checkpoint that it had cosigned",
    async () => {
      const dir = copyOf("witness");
      const { name, log } = openState(dir);
      expect([name, log.key]).toEqual(["witness.example/w1", trust.logKey]);
      await gateway.admin.data("POST", "/admin/jobs/tlog/run");
      expect((await cosignNewest(new PublicLog(gateway.url), dir)).size).toBeGreaterThan(
        Number(log.checkpoint.split("\n")[1]),
      );
    },
  );

  opens(
    "The local `secrets.json` and `chain.json` | `format` = 1",
    "the stack keeps its secrets",
    async () => {
      expect(readRunningStack(gateway.dataDir).secrets).toMatchObject(fixture.json("secrets.json"));
      const admin = clientOf(gateway.url, "made-up-admin-token-for-the-fixtures");
      expect(await admin.data("GET", `/admin/accounts/${held.quiet_id}`)).toMatchObject({
        balance_usd: "0.99996",
      });
    },
  );
});

describe.each(fixturesOf("local-chain"))("$name", (fixture) => {
  opens(
    "The local `secrets.json` and `chain.json` | `format` = 1",
    "the chain has its wallet's money",
    async () => {
      const dir = scratchDir();
      cpSync(fixture.path(), dir, { recursive: true });
      const { url, token, address, stop } = await startLocalChain(dir);
      onTestFinished(stop);
      expect(token).toBe(fixture.json("chain.json").token);
      const asked = { address: token, abi: erc20Abi, functionName: "balanceOf", args: [address] };
      expect(await createPublicClient({ transport: http(url) }).readContract(asked)).toBe(1_000_000_000n);
    },
  );
});

describe.each(fixturesOf("settlement"))("$name", (fixture) => {
  opens("Receipts of refunds and settlements | `v` = 1", "a settlement's verifies", async () => {
    expect(await provedOf([fixture.path("settlement.jws")], { keys: fixture.json("jwks.json") })).toContain(
      `$0.01 was paid to 0x${"11".repeat(20)} on eip155:84532`,
    );
  });
});

describe.each(fixturesOf("signatures"))("$name", (fixture) => {
  opens("Signatures that callers hold | `wb1`", "each gives back its issuer's bytes", () => {
    const { signed, redacted, call_id, unsigned_item } = fixture.json("signatures.json");
    expect(unpackSignature(signed, "anthropic")).toEqual({ issuer: "responses", data: "a:b+/=", id: "rs_1" });
    expect(unpackSignature(redacted, "gemini")).toEqual({
      issuer: "anthropic",
      data: "sealed",
      redacted: true,
    });
    expect(splitCallId(call_id)).toEqual({ id: "call_1", signature: { issuer: "gemini", data: "Ev+/" } });
    expect([isOurId(unsigned_item.id), signatureOf(unsigned_item)]).toEqual([true, undefined]);
  });
});

describe.each(fixturesOf("chat"))("$name", (fixture) => {
  opens("The chat's history and its export | `v` = 1", "both open with the passphrase", async () => {
    const passphrase = "made-up passphrase";
    const { lock, ...records } = fixture.json("records.json");
    const bytes = (text) => Buffer.from(text, "base64");
    expect(lock.v).toBe(VAULT_VERSION);
    const cipher = await Cipher.unlock(passphrase, {
      ...lock,
      salt: bytes(lock.salt),
      check: bytes(lock.check),
    });
    const stored = await Promise.all(
      Object.entries(records).map(async ([id, sealed]) => Item.parse(await cipher.open(id, bytes(sealed)))),
    );
    for (const items of [stored, await readExport(new Blob([fixture.text("export.json")]), passphrase)]) {
      expect(items).toMatchObject([
        {
          settings: { title: "Tides", capPico: "100" },
          turns: [{ text: "When is high tide?" }],
          replies: [{ text: "At noon." }],
          pictures: [{ name: "quay.png" }],
          calls: [{ costPico: "20" }],
        },
        ...["folder", "prompt", "answer"].map((kind) => ({ kind, name: `A ${kind}`, text: "Its text." })),
        { kind: "deleted" },
      ]);
    }
  });
});

// test/postgres/backup.test.ts restores it.
describe.each(fixturesOf("backup"))("$name", (fixture) => {
  opens("A backup | `waybill_backup` = 1", "every row is read", async () => {
    const decrypter = await decrypterFor(fixture.path("identity.txt"));
    expect(await checkArchive(fixture.path("format-1.age"), decrypter)).toBe(26);
  });
});

describe.each(fixturesOf("rotation"))("$name", (fixture) => {
  opens("A rotation's file | `format` = 1", "the rotation goes on with its new secret", async () => {
    const { old_app_secret, app_secret } = fixture.json("rotation.json");
    const change = await firstChangeOf(fixture.path("rotation.json"), old_app_secret);
    expect(change).toEqual({ APP_SECRET_PREVIOUS: app_secret });
  });
});

test("each row of the manual's table of stored formats, at its version, has a fixture that is opened", () => {
  const manual = readFileSync(join(ROOT, "docs/architecture.md"), "utf8");
  const [, table] = /^## Stored formats$.*?^\| --- .*?$(.*?)^$/ms.exec(manual);
  const rows = [...table.matchAll(/^\| (.+? \| .+?) \|/gm)].map(([, row]) => row);
  expect(rows.sort()).toEqual([...tested].sort());
});
