import { describe, expect, test } from "vitest";
import { HOUR_MS, isoTime, MINUTE_MS } from "../../core/time.ts";
import { eventually, startGateway, useGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { freePort } from "../support/processes.ts";
import { gated, hang } from "../support/replies.ts";
import { schedule, spent, times, useSchedules } from "../support/schedule-steps.ts";

const port = await freePort();
const gateway = useGateway({ wrapper: PROBE_WRAPPER, port });
const { skip, skipTo, fire, runJob, count, setUp, onceAt } = useSchedules(gateway);

const KEEPING = 'update "schedule_runs" set "sealed_reply"';
const ENDING = 'delete from "schedule_runs"';

/** Kills workerd, and starts it again on the same port, files and clock. */
async function restart(wrapper = PROBE_WRAPPER) {
  const { stack, db: database, dataDir, stop } = gateway;
  const now = await skip(0);
  await stack.stop();
  const next = await startGateway({ database, dataDir, port, wrapper });
  Object.assign(gateway, { stack: next.stack, stop: () => next.stop().then(stop) });
  await skipTo(isoTime(now));
}

describe("a run that is cut short", () => {
  test("by a kill is charged with its reply, or uncharged without one, wherever it was", async () => {
    const never = new Promise(() => null);
    const { account, provider, job: asking } = await setUp({ paused: true, offer: { reply: hang } });
    const { model } = await gateway.offer();
    const [kept, charged] = await times(2, () => schedule(account, model, { paused: true }));
    const runUnderKey = ({ id, path }) =>
      account.request("POST", `${path}/run`, undefined, { headers: { "idempotency-key": id } });
    const stopAt = (job, words, commits) =>
      new Promise((stopped) => {
        onceAt(words, async (commit) => {
          stopped(commits && (await commit()));
          return never;
        });
        runUnderKey(job).catch(() => null);
      });
    await stopAt(kept, KEEPING, true);
    await stopAt(charged, ENDING, false);
    asking.run().catch(() => null);
    await eventually(() => expect(provider.calls).toHaveLength(1));
    await restart();

    await skip(11 * MINUTE_MS);
    await runJob();
    expect(await kept.runs()).toMatchObject([{ status: "running", reply: null, receipt: null }]);
    expect((await runUnderKey(charged)).error.type).toBe("idempotency_in_progress");
    await skip(MINUTE_MS);
    await times(3, fire);
    expect((await runUnderKey(charged)).json.data.reply).toBe("Hello there.");
    expect(await charged.runs()).toMatchObject([
      { status: "succeeded", reply: "Hello there.", cost_usd: "0.00002" },
    ]);
    for (const job of [asking, kept]) {
      expect(await job.runs()).toMatchObject([{ status: "failed", failure: "interrupted", cost_usd: "0" }]);
      expect(await job.read()).toMatchObject({ running: false, failures: 0 });
      expect(await count("schedule_runs where schedule_id = $1 and sealed_reply is null", job.id)).toBe(1);
    }
    expect(await spent(account)).toBe("20000000");
  });

  test("by the loss of the database's answer is uncharged, and not the schedule's failure", async () => {
    const { account, job } = await setUp();
    onceAt(KEEPING, (commit) => commit().then(() => Promise.reject(new Error("connection reset"))));
    expect(await job.run()).toMatchObject({ status: "failed", failure: "account_unavailable", reply: null });
    expect([(await job.read()).failures, await spent(account)]).toEqual([0, "0"]);
  });

  test("by the schedule's deletion is uncharged", async () => {
    const gate = gated();
    const { account, provider, job } = await setUp({ offer: { reply: gate.reply } });
    const running = account.request("POST", `${job.path}/run`);
    await eventually(() => expect(provider.calls).toHaveLength(1));
    await account.data("DELETE", job.path);
    gate.open();
    expect((await running).status).toBe(404);
    expect(await account.credits()).toMatchObject({ usage_pico: "0", held_usd: "0" });
  });

  test("at ten minutes is a failure, though its provider is allowed an hour", async () => {
    await restart(`${PROBE_WRAPPER}
      const realTimeout = setTimeout;
      globalThis.setTimeout = (work, ms) => realTimeout(work, ms === ${10 * MINUTE_MS} ? 300 : ms);`);
    const { account, job } = await setUp({ offer: { reply: hang, options: { timeout_ms: HOUR_MS } } });
    expect((await job.run()).failure).toBe("provider_timeout");
    expect(await job.read()).toMatchObject({ running: false, failures: 1 });
    expect(await account.credits()).toMatchObject({ usage_pico: "0", held_usd: "0" });
  });
});
