// What a deployment adds to a local run: a bill, and a network between the Worker and the Account object.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startStack } from "../../cli/local/stack.ts";
import { drive, percentile } from "./load.ts";
import { fixed, table } from "./report.ts";
import { ownWorkerdCpuMs } from "./resources.ts";
import { expectReconciled, SCENARIOS, seconds } from "./rounds.ts";
import { addProviders } from "./targets.ts";

/** USD for a million of each, on the Workers paid plan, past what the plan includes. */
const PRICES = { workerRequests: 0.3, cpuMs: 0.02, requests: 0.15, rowsWritten: 1, rowsRead: 0.001 };
/** Long enough for the account's alarm to ship what it has. */
const SHIPPING_MS = 1500;

async function withMeter({ provider, dir }, measure) {
  const wrapper = readFileSync(new URL("metered-worker.js", import.meta.url), "utf8");
  const quiet = { onProgress() {}, onLog() {} };
  const stack = await startStack({
    port: 0,
    dataDir: join(dir, "metered"),
    variables: {},
    wrapper,
    ...quiet,
  });
  try {
    const operator = await addProviders(provider, stack.url, stack.adminToken);
    const { key } = await operator.request("POST", "/admin/accounts", { credit_usd: "100000" });
    const target = { name: "Waybill", url: stack.url, model: "bench", keys: [key], operator };
    const meter = async (roundTripMs = 0) =>
      (await fetch(`${stack.url}/meter`, { method: "POST", body: JSON.stringify({ roundTripMs }) })).json();
    await drive(target, { ...SCENARIOS.whole, seconds });
    await drive(target, { ...SCENARIOS.burst, seconds: 1 });
    await sleep(SHIPPING_MS);
    const report = await measure(target, meter);
    await expectReconciled(target);
    return report;
  } finally {
    await stack.stop();
  }
}

/** Makes calls one at a time, with a pause after each, and says how many. */
async function trickle(target, calls, pauseMs) {
  for (let made = 0; made < calls; made++) {
    await drive(target, { ...SCENARIOS.single, calls: 1 });
    await sleep(pauseMs);
  }
  return calls;
}

const flood = async (target, scenario) => (await drive(target, { ...scenario, seconds })).samples.length;

const TRAFFIC = {
  "A call every 1.5 s": (target) => trickle(target, 8, SHIPPING_MS),
  "About 10 calls a second": (target) => trickle(target, 80, 100),
  "100 paced streams at a time": (target) => flood(target, SCENARIOS.steady),
  "32 whole calls at a time": (target) => flood(target, SCENARIOS.whole),
};

export const measurePrice = (bench) =>
  withMeter(bench, async (target, meter) => {
    const rows = [];
    for (const [name, send] of Object.entries(TRAFFIC)) {
      console.error(`price: ${name}`);
      await meter();
      const cpuBefore = ownWorkerdCpuMs();
      const calls = await send(target);
      await sleep(SHIPPING_MS);
      const used = { workerRequests: calls, cpuMs: ownWorkerdCpuMs() - cpuBefore, ...(await meter()) };
      const usd = Object.entries(PRICES).reduce((sum, [what, price]) => sum + price * used[what], 0);
      const figures = [used.requests, used.rowsWritten, used.rowsRead, used.cpuMs, usd];
      rows.push([name, ...figures.map((figure) => fixed(figure / calls, 2))]);
    }
    const headings = ["", "object requests", "rows written", "rows read", "CPU ms", "USD a million calls"];
    return { sections: ["What one call uses, by its account's traffic:\n", table(headings, rows)] };
  });

export const measureDistance = (bench) =>
  withMeter(bench, async (target, meter) => {
    const median = async (scenario, figure) => {
      const { samples } = await drive(target, { ...scenario, seconds });
      return percentile(
        samples.map((sample) => sample[figure]),
        0.5,
      );
    };
    const runs = [];
    for (const roundTripMs of [0, 20, 80, 150]) {
      console.error(`distance: ${roundTripMs} ms`);
      await meter(roundTripMs);
      const times = [
        await median(SCENARIOS.single, "totalMs"),
        await median(SCENARIOS.paced, "firstTokenMs"),
      ];
      runs.push({ roundTripMs, times });
    }
    await meter();
    const rows = runs
      .slice(1)
      .map(({ roundTripMs, times }) => [
        roundTripMs,
        ...times.map((ms, index) => fixed(ms - runs[0].times[index], 0)),
      ]);
    return {
      sections: [
        "Milliseconds added by a delay between the Worker and the Account object, at the median:\n",
        table(["Round trip", "To a whole reply", "To the first token"], rows),
      ],
    };
  });
