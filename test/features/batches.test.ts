import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toFile } from "openai";
import { describe, expect, test } from "vitest";
import { verifyReceipt } from "../../sdk/index.ts";
import { batchSteps, codesOf, hexOf } from "../support/batch-steps.ts";
import {
  CHAT,
  chatLines,
  echo,
  endOf,
  jsonl,
  linesIn,
  linesOf,
  outcomeOf,
  promptLines,
  submitFile,
  submitInline,
} from "../support/batches.ts";
import { runCli } from "../support/cli.ts";
import { HELLO } from "../support/client.ts";
import { scratchDir } from "../support/database.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { answer, error, gated } from "../support/replies.ts";

const CRASHES = readFileSync(new URL("../support/batch-crash-worker.js", import.meta.url), "utf8");

// A call of 10 and 5 tokens costs $0.00002, and $0.000015 in a batch.
const gateway = useGateway({
  wrapper: `${PROBE_WRAPPER}\n${CRASHES}`,
  variables: { BATCH_DISCOUNT_BPS: "2500" },
});
const { setUp, objectOf, probe, runJob, upload, rowsOf, keysOf, waitOut } = batchSteps(gateway);

const contentOf = ({ response }) => response.body.choices[0].message.content;

describe("through OpenAI's SDK", () => {
  test("a file as Windows saves it is run, and each receipt verifies from the two files", async () => {
    const [account, provider] = await setUp({ reply: echo });
    const sent = promptLines(provider.model, 12).map((line) => JSON.stringify({ ...line, method: "post" }));
    sent[2] = sent[2].replace('"model"', '"seed": 18446744073709551615, "model"');
    const batch = await endOf(
      account,
      await submitFile(account, `\uFEFF${sent.join("\r\n\r\n")}`, { metadata: { job: "é" } }),
    );
    expect(await account.openai().batches.retrieve(batch.id)).toMatchObject({
      status: "completed",
      request_counts: { total: 12, completed: 12, failed: 0 },
      cost_usd: "0.00018",
      metadata: { job: "é" },
      error_file_id: null,
      results_expire_at: batch.completed_at + 86_400,
    });
    expect(await account.credits()).toMatchObject({ usage_pico: "180000000", held_usd: "0" });
    expect(provider.calls.some(({ raw }) => raw.includes("18446744073709551615"))).toBe(true);

    const keys = (await gateway.anonymous.request("GET", "/.well-known/jwks.json")).json;
    const output = await linesIn(account, batch.output_file_id);
    expect(output).toHaveLength(12);
    for (const [index, text] of output.entries()) {
      const result = JSON.parse(text);
      expect(result).toMatchObject({
        custom_id: `line-${index + 1}`,
        line: 2 * index + 1,
        cost_usd: "0.000015",
      });
      expect(contentOf(result)).toBe(`prompt ${index + 1}`);
      const response = text.slice(text.indexOf('"body":') + '"body":'.length, -2);
      const claims = await verifyReceipt(result.receipt, {
        keys,
        salt: result.receipt_salt,
        request: sent[index],
        response,
      });
      expect(claims).toMatchObject({ id: result.response.request_id, cost_pico: "15000000" });
    }
    const { bytes } = await account.openai().files.retrieve(batch.output_file_id);
    expect(bytes).toBe(Buffer.byteLength(`${output.join("\n")}\n`));
  });

  test("bad lines fail the batch by their numbers before anything runs", async () => {
    const [account, { model, calls }] = await setUp();
    const [first, second] = chatLines(model, 2);
    const unknown = { ...second, body: { ...second.body, model: "test/none" } };
    const batch = await submitFile(account, `${jsonl([first])}\n{oops\n${jsonl([first, unknown])}`);
    expect(batch).toMatchObject({ status: "failed", cost_usd: "0", output_file_id: null });
    expect((await account.openai().batches.retrieve(batch.id)).errors.data).toMatchObject([
      { line: 3, code: "invalid_json" },
      { line: 4, code: "duplicate_custom_id" },
      { line: 5, code: "model_not_found" },
    ]);
    expect([calls, await keysOf(batch)]).toEqual([[], ["results"]]);
    // An alarm that is moved on as it rings makes workerd print a warning among our log lines.
    expect((await probe("BATCHES", hexOf(batch), "probeHasRung")).json).toBe(false);
  });

  test("files and batches are listed in pages, read back and deleted", async () => {
    const [account, { model }] = await setUp();
    const { files, batches } = account.openai();
    const text = "é".repeat(600_000);
    const unused = await upload(account, text);
    const mixed = linesOf([
      { model, messages: HELLO },
      { model, messages: HELLO, max_tokens: 5000 },
    ]);
    const older = await endOf(account, await submitFile(account, mixed));
    const newer = await endOf(account, await submitFile(account, chatLines(model, 1)));
    const idsOf = async (pages) => {
      const ids = [];
      for await (const { id } of pages) ids.push(id);
      return ids;
    };
    expect(await idsOf(batches.list({ limit: 1 }))).toEqual([newer.id, older.id]);
    const all = [newer.output_file_id, older.output_file_id, older.error_file_id, unused.id];
    expect(await idsOf(files.list({ limit: 1 }))).toEqual(all);
    expect(await idsOf(files.list({ limit: 1, order: "asc" }))).toEqual(all.toReversed());
    expect((await files.list({ purpose: "batch" })).data).toEqual([unused]);
    expect(unused).toMatchObject({ filename: "in.jsonl", bytes: 1_200_000 });
    expect(await (await files.content(unused.id)).text()).toBe(text);

    for (const id of [older.input_file_id, ...all.slice(1)])
      expect((await files.delete(id)).deleted).toBe(true);
    expect(await idsOf(files.list())).toEqual([newer.output_file_id]);
    for (const gone of [unused, older])
      expect([await keysOf(gone), await objectOf(gone).tables()]).toEqual([[], []]);
    expect((await batches.retrieve(older.id)).request_counts).toEqual({ total: 2, completed: 1, failed: 1 });
  });

  test("a download that breaks off does not look whole", async () => {
    const [account, { model }] = await setUp({ reply: answer("x".repeat(600_000)) });
    const batch = await endOf(account, await submitInline(account, chatLines(model, 3)));
    // The last line comes in a later read, after the status has been sent.
    await objectOf(batch).sql("update results set sealed = x'00' where position = 3000");
    const download = await account.openai().files.content(batch.output_file_id);
    await expect(download.text()).rejects.toThrow("terminated");
  });

  test("an upload that is refused leaves nothing", async () => {
    const account = await gateway.account();
    const file = await toFile(Buffer.from("{}"), "a.jsonl");
    const { files } = account.openai();
    await expect(files.create({ file, purpose: "fine-tune" })).rejects.toThrow(/400 purpose/);
    const expires_after = { anchor: "created_at", seconds: 3600 };
    await expect(files.create({ file, purpose: "batch", expires_after })).rejects.toThrow(/cannot be set/);
    expect((await account.request("POST", "/v1/files", {})).error.message).toContain("multipart/form-data");
    expect(await gateway.db.sql("select id from batches where account_id = $1", account.id)).toEqual([]);
  });
});

describe("inline", () => {
  test("a sender that leaves half way leaves nothing", async () => {
    const account = await gateway.account();
    const rows = () => gateway.db.sql("select id from batches where account_id = $1", account.id);
    const start = Buffer.from(`{"requests":["${"x".repeat(600_000)}`);
    const leaving = new AbortController();
    const sending = fetch(`${gateway.url}/api/v1/batches`, {
      method: "POST",
      headers: { authorization: `Bearer ${account.key}` },
      body: new ReadableStream({ start: (stream) => stream.enqueue(start) }),
      duplex: "half",
      signal: leaving.signal,
    }).catch(() => null);
    const [file] = await eventually(async () => {
      expect(await objectOf((await rows())[0]).sql("select part from inputs")).toEqual([{ part: 0 }]);
      return rows();
    });
    leaving.abort();
    await sending;
    await eventually(
      async () =>
        expect([await rows(), await keysOf(file), await objectOf(file).tables()]).toEqual([[], [], []]),
      5000,
    );
  });

  test("embeddings are run, and their results are paged in order with the failures among them", async () => {
    const [account, { model }] = await setUp();
    const barred = await gateway.offer();
    const key = await account.newKey({ allowed_models: [model] });
    const bodies = [model, barred.model, model].map((model) => ({ model, input: "text" }));
    const { id } = await endOf(key, await submitInline(key, linesOf(bodies, "/v1/embeddings")));
    const page = async (query) => (await key.request("GET", `/api/v1/batches/${id}/results?${query}`)).json;
    const first = await page("limit=2");
    expect(first.data).toMatchObject([
      { custom_id: "line-1", error: null, response: { body: { data: [{ embedding: [0.5, -1, 0] }] } } },
      { custom_id: "line-2", error: { message: expect.stringContaining("Nothing was charged") } },
    ]);
    expect(await page(`cursor=${first.next_cursor}`)).toMatchObject({
      data: [{ line: 3 }],
      next_cursor: null,
    });
    expect(await page("cursor=3")).toEqual({ data: [], next_cursor: null });
  });

  test("a bad request is a 400 that names it, and leaves nothing", async () => {
    const [account, { model }] = await setUp();
    const requests = linesOf([
      { model, messages: HELLO },
      { model, messages: HELLO, stream: true },
    ]);
    expect(await account.request("POST", "/api/v1/batches", { endpoint: CHAT, requests })).toMatchObject({
      status: 400,
      error: { param: "requests[1].body.stream", metadata: { errors: [{ line: 2 }] } },
    });
    expect(await gateway.db.sql("select id from batches where account_id = $1", account.id)).toEqual([]);
  });

  test("a line and a reply that are larger than a row come through whole", async () => {
    const [account, { model }] = await setUp({ reply: echo });
    const content = "é".repeat(1_300_000);
    const lines = linesOf(
      [content, "short"].map((content) => ({ model, messages: [{ role: "user", content }] })),
    );
    const { id, output } = await outcomeOf(account, submitInline(account, lines));
    expect(output.map(contentOf)).toEqual([content, "short"]);
    const { json } = await account.request("GET", `/api/v1/batches/${id}/results?limit=1`);
    expect(json).toEqual({ data: [output[0]], next_cursor: "1" });
  });
});

test("only the sender reads content; a key that reads the account sees counts and cost", async () => {
  const [account, { model }] = await setUp();
  const sender = await account.newKey();
  const batch = await endOf(sender, await submitFile(sender, chatLines(model, 1), { metadata: { a: "b" } }));
  const [sibling, reader, stranger] = [
    await account.newKey(),
    await account.newKey({ scope: "read" }),
    await gateway.account(),
  ];
  const statuses = (method, path, body) =>
    Promise.all(
      [account, reader, sibling, stranger].map(async (key) => (await key.request(method, path, body)).status),
    );
  const file = `/v1/files/${batch.output_file_id}`;
  for (const asked of [
    ["GET", file],
    ["GET", `${file}/content`],
    ["DELETE", file],
    ["GET", `/api/v1/batches/${batch.id}/results`],
    ["POST", `/v1/batches/${batch.id}/cancel`],
    ["POST", "/v1/batches", { input_file_id: batch.input_file_id, endpoint: CHAT }],
  ])
    expect(await statuses(...asked)).toEqual([404, 403, 404, 404]);
  expect(await statuses("GET", `/v1/batches/${batch.id}`)).toEqual([200, 200, 404, 404]);
  expect(await reader.data("GET", "/api/v1/batches")).toEqual([{ ...batch, metadata: null }]);
  expect([await sibling.data("GET", "/v1/batches"), await account.data("GET", "/v1/files")]).toEqual([
    [],
    [],
  ]);
});

describe("never twice", () => {
  test("racing requests make one batch of a file, and the rest are told its id", async () => {
    const [account, provider] = await setUp();
    const { id } = await upload(account, jsonl(chatLines(provider.model, 2)));
    const create = () => account.request("POST", "/v1/batches", { input_file_id: id, endpoint: CHAT });
    const [made, ...refused] = (await Promise.all([create(), create(), create()])).sort(
      (a, b) => a.status - b.status,
    );
    for (const reply of refused)
      expect(reply).toMatchObject({ status: 409, error: { metadata: { batch_id: made.json.id } } });
    await endOf(account, made.json);
    expect(provider.calls).toHaveLength(2);
  });

  test.each(["/v1/batches", "/api/v1/batches"])("%s honours Idempotency-Key", async (path) => {
    const [account, provider] = await setUp();
    const bodyOf = async (lines) =>
      path === "/v1/batches"
        ? { input_file_id: (await upload(account, jsonl(lines))).id }
        : { requests: lines };
    const create = (body) =>
      account.request("POST", path, { endpoint: CHAT, ...body }, { headers: { "idempotency-key": "one" } });
    const body = await bodyOf(chatLines(provider.model, 2));
    const replies = await Promise.all(Array.from({ length: 4 }, () => create(body)));
    const batches = replies.map(({ json }) => json.data ?? json);
    await endOf(account, batches[0]);
    replies.push(await create(body));
    expect(new Set(replies.map(({ json }) => (json.data ?? json).id)).size).toBe(1);
    expect(replies.filter(({ headers }) => headers.get("idempotent-replayed") === "true")).toHaveLength(4);
    expect(await gateway.db.sql("select id from batches where account_id = $1", account.id)).toHaveLength(1);
    for (const other of [{ ...body, metadata: { a: "b" } }, await bodyOf(chatLines(provider.model, 3))])
      expect((await create(other)).error.type).toBe("idempotency_key_reused");
    expect(provider.calls).toHaveLength(2);
  });

  test.each([
    ["before", 2],
    ["after", 1],
  ])(
    "an object that dies just %s a line's charge ends with one charge, and its answer",
    async (moment, calls) => {
      const [account, provider] = await setUp();
      provider.reply = (...exchange) => answer(`answer ${provider.calls.length}`)(...exchange);
      await probe("ACCOUNTS", account.id, "probeStall", moment);
      const batch = await submitInline(account, chatLines(provider.model, 1));
      await eventually(async () =>
        expect((await probe("ACCOUNTS", account.id, "probeHasStalled")).json).toBe(true),
      );
      // The reply is stored, and the line is not done.
      expect(
        await objectOf(batch).sql("select 1 from results, lines where call_id is not null"),
      ).toHaveLength(1);
      expect((await account.credits()).usage_pico).toBe(moment === "after" ? "15000000" : "0");
      expect((await probe("BATCHES", hexOf(batch), "probeCrash")).status).toBe(500);
      await runJob("batch-backstop");

      const { output, cost_usd, output_file_id } = await outcomeOf(account, batch);
      expect([output.map(contentOf), cost_usd]).toEqual([[`answer ${calls}`], "0.000015"]);
      expect(provider.calls).toHaveLength(calls);
      expect(await account.credits()).toMatchObject({ usage_pico: "15000000", held_usd: "0" });
      const { receipt } = await account.data("GET", `/api/v1/receipts/${output[0].response.request_id}`);
      expect(output[0].receipt).toBe(receipt);
      const file = `/v1/files/${output_file_id}`;
      expect((await account.data("GET", file)).bytes).toBe(
        (await account.request("GET", `${file}/content`)).bytes.length,
      );
    },
  );
});

describe("running", () => {
  test("five lines run at once; cancelling lets them finish and ends the rest unbilled", async () => {
    const gate = gated();
    const [account, provider] = await setUp({ reply: gate.reply });
    const batch = await submitFile(account, chatLines(provider.model, 300));
    await eventually(() => expect(provider.calls).toHaveLength(5));
    expect((await account.request("GET", `/api/v1/batches/${batch.id}/results`)).status).toBe(409);
    expect((await account.request("DELETE", `/v1/files/${batch.input_file_id}`)).status).toBe(409);
    expect((await account.openai().batches.cancel(batch.id)).status).toBe("cancelling");
    gate.open();
    const ended = await outcomeOf(account, batch);
    expect(ended).toMatchObject({ status: "cancelled", request_counts: { completed: 5, failed: 295 } });
    expect(codesOf(ended)).toEqual(Array(295).fill("batch_cancelled"));
    expect([provider.calls.length, (await account.credits()).usage_pico]).toEqual([5, "75000000"]);
  });

  test("one slow line holds up no other, over several alarms, and keeps its place in the output", async () => {
    const gate = gated(echo);
    const reply = (response, body) =>
      (body.messages[0].content === "prompt 1" ? gate.reply : echo)(response, body);
    const [account, { model }] = await setUp({ reply });
    const batch = await submitInline(account, promptLines(model, 220));
    const counts = async () => (await account.data("GET", `/v1/batches/${batch.id}`)).request_counts;
    await eventually(async () => expect((await counts()).completed).toBe(219));
    gate.open();
    const { output } = await outcomeOf(account, batch);
    expect(output.map(contentOf)).toEqual(Array.from({ length: 220 }, (_, at) => `prompt ${at + 1}`));
  });

  test("lines that fit a cap only one at a time are all served, until it is used up", async () => {
    // Each holds more than half of $0.0003. After ten have cost $0.000015 each, only half is left.
    const [account, { model }] = await setUp({}, "0.0003");
    const limited = await (await gateway.account()).newKey({ limit: "0.0003" });
    for (const [payer, code] of [
      [account, "insufficient_credit"],
      [limited, "key_limit_exceeded"],
    ]) {
      const ended = await outcomeOf(payer, submitInline(payer, chatLines(model, 12, { max_tokens: 100 })));
      expect([ended.output.length, codesOf(ended)]).toEqual([10, [code, code]]);
      expect(ended.cost_usd).toBe("0.00015");
    }
  });

  test("two batches share a cap with each other and with live calls, and lose no line to them", async () => {
    // There is room for three holds at first, and for one at the end.
    const [account, { model }] = await setUp({}, "0.0065");
    const batches = [1, 2].map(() => outcomeOf(account, submitInline(account, chatLines(model, 30))));
    const live = await Promise.all(Array.from({ length: 10 }, () => account.chat(model, { max_tokens: 5 })));
    expect((await Promise.all(batches)).map(({ output }) => output.length)).toEqual([30, 30]);
    const served = live.filter(({ status }) => status === 200).length;
    expect((await account.credits()).usage_pico).toBe(String(900_000_000 + served * 20_000_000));
  });

  test("a batch whose object is lost is ended by the backstop, and its keys go", async () => {
    const [account, { model }] = await setUp({ reply: error(429, "slow down", { "retry-after": "100" }) });
    const batch = await submitInline(account, chatLines(model, 1));
    await waitOut(batch, 1, 0);
    await objectOf(batch).sql("delete from state");
    await probe("BATCHES", hexOf(batch), "probeCrash");
    await runJob("batch-backstop");
    expect([(await endOf(account, batch)).status, await keysOf(batch)]).toEqual(["expired", []]);
  });

  test("once its key is disabled, the lines that have not started fail unbilled", async () => {
    const gate = gated();
    const [account, provider] = await setUp({ reply: gate.reply });
    const key = await account.newKey();
    const batch = await submitInline(key, chatLines(provider.model, 8));
    await eventually(() => expect(provider.calls).toHaveLength(5));
    await account.data("PATCH", `/api/v1/keys/${key.hash}`, { disabled: true });
    gate.open();
    expect(await endOf(account, batch)).toMatchObject({
      request_counts: { completed: 5, failed: 3 },
      cost_usd: "0.000075",
    });
  });

  test("lines go on while Postgres is down, and it is told afterwards", async () => {
    const gate = gated();
    const [account, provider] = await setUp({ reply: gate.reply });
    const batch = await submitInline(account, chatLines(provider.model, 8));
    await eventually(() => expect(provider.calls).toHaveLength(5));
    gateway.db.isDown = true;
    gate.open();
    await eventually(async () =>
      expect(await objectOf(batch).sql("select 1 from inputs")).toEqual([]),
    ).finally(() => {
      gateway.db.isDown = false;
    });
    await objectOf(batch).ring();
    expect([await rowsOf(batch), await keysOf(batch)]).toMatchObject([
      [{ status: "completed", completed: "8" }],
      ["results"],
    ]);
  });
});

test("waybill batch saves both files, overwrites neither, and can come back to a batch", async () => {
  const [account, { model }] = await setUp();
  const cwd = scratchDir();
  const run = (...args) =>
    runCli(["batch", ...args], { cwd, env: { WAYBILL_URL: gateway.url, WAYBILL_API_KEY: account.key } });
  const read = (name) => readFileSync(join(cwd, name), "utf8");
  writeFileSync(
    join(cwd, "in.jsonl"),
    jsonl(linesOf([5, 5000].map((max_tokens) => ({ model, messages: HELLO, max_tokens })))),
  );
  writeFileSync(join(cwd, "bad.jsonl"), "\n{}");
  const [first, bad] = await Promise.all([run("in.jsonl"), run("bad.jsonl")]);
  expect(first).toMatchObject({
    code: 2,
    stdout: [
      "completed: 1 of 2 served, 1 failed, $0.000015",
      "saved in.output.jsonl",
      "saved in.errors.jsonl",
    ],
  });
  expect([bad.code, bad.stderr[0]]).toEqual([1, expect.stringContaining("bad.jsonl, line 2: custom_id")]);
  expect(existsSync(join(cwd, "bad.errors.jsonl"))).toBe(false);

  const id = first.stderr[0].split(" ").at(-1);
  const [again] = await Promise.all([run("in.jsonl"), run(id, "--output", "copy")]);
  expect([again.code, again.stderr[0]]).toEqual([1, expect.stringContaining("in.output.jsonl exists")]);
  expect(read("copy.output.jsonl")).toBe(read("in.output.jsonl"));
  expect((await account.credits()).usage_pico).toBe("15000000");
});
