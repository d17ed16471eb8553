import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { batchSteps, codesOf } from "../support/batch-steps.ts";
import {
  chatLines,
  endOf,
  linesOf,
  outcomeOf,
  promptLines,
  submitFile,
  submitInline,
} from "../support/batches.ts";
import { HELLO } from "../support/client.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { answer, error, gated } from "../support/replies.ts";

// A call of 10 and 5 tokens costs $0.00002, and $0.000015 in a batch.
const gateway = useGateway({
  wrapper: PROBE_WRAPPER,
  variables: { BATCH_DISCOUNT_BPS: "2500" },
});
const { setUp, skip, objectOf, runJob, upload, rowsOf, keysOf, waitOut } = batchSteps(gateway);

// The Worker's clock is ahead of the platform's, so an alarm for a later time must be rung.
describe("as time passes", () => {
  test("a provider's rate limit stops the batch for its Retry-After, and uses no tries", async () => {
    const [account, provider] = await setUp({ reply: error(429, "slow down", { "retry-after": "100" }) });
    const batch = await submitInline(account, chatLines(provider.model, 50));
    await waitOut(batch, 5, 90_000);
    expect(provider.calls).toHaveLength(5);
    for (let round = 0; round < 5; round++) {
      await skip(101_000);
      await objectOf(batch).ring();
    }
    expect(await objectOf(batch).sql("select max(tries) as tries, max(waits) as waits from lines")).toEqual([
      { tries: 0, waits: 6 },
    ]);
    provider.reply = answer();
    await skip(101_000);
    await objectOf(batch).ring();
    expect((await endOf(account, batch)).request_counts).toEqual({ total: 50, completed: 50, failed: 0 });
  });

  test("a key's own rate limit is waited for, unless a line could never fit it", async () => {
    const [account, provider] = await setUp();
    const key = await account.newKey({ rpm: 2, tpm: 500 });
    const bodies = [900, 5, 5, 5].map((max_tokens) => ({
      model: provider.model,
      messages: HELLO,
      max_tokens,
    }));
    const batch = await submitInline(key, linesOf(bodies));
    await waitOut(batch, 1, MINUTE_MS + 1000);
    const ended = await outcomeOf(key, batch, 5000);
    expect([ended.output.length, codesOf(ended)]).toEqual([3, ["rate_limited"]]);
  });

  test("a failing provider is tried four times, and one that refuses the request once", async () => {
    const reply = (response, body) => error(body.messages[0].content === "prompt 1" ? 503 : 400)(response);
    const [account, provider] = await setUp({ reply });
    const batch = await submitInline(account, promptLines(provider.model, 2));
    await eventually(async () => {
      await skip(30_000);
      await objectOf(batch).ring();
      expect(await rowsOf(batch)).toMatchObject([{ status: "completed" }]);
    });
    expect(codesOf(await outcomeOf(account, batch))).toEqual(["provider_error", "provider_rejected"]);
    expect([provider.calls.length, (await account.credits()).usage_pico]).toEqual([5, "0"]);
  });

  test.each([
    ["when the window closes", 0, 40],
    ["if the object sleeps until the input's key has gone", 7 * HOUR_MS, 0],
  ])("%s, the lines not run end unbilled", async (_name, lateMs, reported) => {
    const [account, { model }] = await setUp({ reply: error(429, "slow down", { "retry-after": "100" }) });
    const batch = await submitInline(account, chatLines(model, 40));
    await waitOut(batch, 5, DAY_MS + lateMs);
    const ended = await outcomeOf(account, batch);
    expect(ended).toMatchObject({ status: "expired", request_counts: { failed: 40 }, cost_usd: "0" });
    expect([codesOf(ended), await keysOf(batch)]).toEqual([
      Array(reported).fill("batch_expired"),
      ["results"],
    ]);
  });

  test("inputs go at the end and results 24 hours later, each with its key, and nothing was readable", async () => {
    const gate = gated(answer(marker("answer")));
    const [account, { model }] = await setUp({ reply: gate.reply });
    const line = {
      custom_id: marker("id"),
      body: { model, messages: [{ role: "user", content: marker("prompt") }] },
    };
    const batch = await submitFile(account, [line], {
      filename: marker("name"),
      metadata: { [marker("key")]: marker("value") },
    });
    await submitFile(account, marker("fault"));
    const object = objectOf(batch);
    expect([await keysOf(batch), (await object.sql("select 1 from inputs")).length]).toEqual([
      ["inputs", "results"],
      1,
    ]);
    gate.open();
    const { output_file_id, input_file_id } = await endOf(account, batch);
    const statusOf = async (id) => (await account.request("GET", `/v1/files/${id}/content`)).status;
    expect([
      await keysOf(batch),
      await object.sql("select 1 from inputs"),
      await statusOf(input_file_id),
    ]).toEqual([["results"], [], 410]);
    expect(placesWith(await everythingKept(gateway), [STEM])).toEqual([]);

    await skip(DAY_MS - MINUTE_MS);
    await object.ring();
    expect([await keysOf(batch), await statusOf(output_file_id)]).toEqual([["results"], 200]);
    expect(await object.alarm()).toBe(Date.parse((await rowsOf(batch))[0].kept_until));
    await skip(MINUTE_MS);
    expect(await statusOf(output_file_id)).toBe(410);
    await object.ring();
    expect([await keysOf(batch), await object.tables(), await object.alarm()]).toEqual([[], [], null]);
    expect(await endOf(account, batch)).toMatchObject({
      cost_usd: "0.000015",
      metadata: null,
      output_file_id: null,
    });

    await skip(30 * DAY_MS);
    await runJob("retention");
    expect(await rowsOf(batch)).toEqual([]);
  });

  test("with no alarm, an unused file's keys go by retention, and the rest by the backstop", async () => {
    const file = await upload(await gateway.account(), "{}");
    await skip(DAY_MS);
    await runJob("retention");
    expect(await keysOf(file)).toEqual([]);
    await runJob("batch-backstop");
    await eventually(async () =>
      expect([await rowsOf(file), await objectOf(file).tables()]).toEqual([[], []]),
    );
  });
});
