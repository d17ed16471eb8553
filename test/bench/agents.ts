import { join } from "node:path";
import { startStack } from "../../cli/local/stack.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../core/time.ts";
import { addAgent } from "../support/agents.ts";
import { clientOf } from "../support/client.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";
import { atLeast, comparison } from "./report.ts";
import { expectReconciled, inTurns, SCENARIOS } from "./rounds.ts";
import { addProviders, startWaybill } from "./targets.ts";

const patterns = (stem) => Array.from({ length: 20 }, (_, index) => `${stem}-${index}/*`);

/** Every part, with room for any load. A model is tried against all of both lists. */
const FULL_RULEBOOK = {
  models: { allow: [...patterns("author"), "bench"], deny: patterns("other") },
  lanes: ["public", "attested"],
  tools: { allow: patterns("tool"), deny: patterns("shell") },
  caps: {
    per_request_usd: 1,
    per_hour_usd: 1000,
    per_day_usd: 2000,
    per_week_usd: 3000,
    max_output_tokens: 5000,
  },
  work_hours: { time_zone: "Europe/Paris", start: "00:00", end: "24:00" },
  approval: { above_usd: 1 },
  breakers: {
    spend_per_minute_usd: 1000,
    requests_per_minute: 1_000_000,
    denials_per_10_minutes: 10,
    models_per_hour: 5,
  },
  actions: { allow: ["pay.*"], per_day_usd: 100 },
  on_breach: "kill",
  autonomy: { rungs: [{ after_days: 3, multiplier: 2 }] },
};

/** Gives an agent a past in which no window has an empty tick, by running the Worker with its clock set back. */
async function liveAWeek(provider, dataDir) {
  const quiet = { onProgress() {}, onLog() {} };
  const stack = await startStack({ port: 0, dataDir, variables: {}, wrapper: PROBE_WRAPPER, ...quiet });
  try {
    const [admin, { skip }] = [clientOf(stack.url, stack.adminToken), probeOf(stack)];
    let now = await skip(-7 * DAY_MS);
    await addProviders(provider, stack.url, stack.adminToken);
    const owner = clientOf(
      stack.url,
      (await admin.data("POST", "/admin/accounts", { credit_usd: "100000" })).key,
    );
    const [plain, agent] = [await owner.newKey(), await addAgent(owner, FULL_RULEBOOK)];
    while (Date.now() - now > 2 * MINUTE_MS) {
      const { status, text } = await agent.chat("bench");
      if (status !== 200) throw new Error(text);
      now = await skip(Date.now() - now > HOUR_MS + 5 * MINUTE_MS ? 5 * MINUTE_MS : MINUTE_MS);
    }
    await admin.data("POST", "/admin/jobs/journal-backstop/run");
    return { "A plain key": plain, "An agent": agent };
  } finally {
    await stack.stop();
  }
}

/** Two keys of one account, on a stack of their own that runs as `npm start` does. */
async function startAgentTargets(provider, dir) {
  const keys = await liveAWeek(provider, join(dir, "agents", "waybill"));
  const waybill = await startWaybill(provider, join(dir, "agents"));
  return Object.entries(keys).map(([name, { key }]) => ({
    ...waybill,
    name,
    headers: { authorization: `Bearer ${key}` },
  }));
}

export async function compareAgents({ provider, dir }) {
  const targets = await startAgentTargets(provider, dir);
  const figures = await inTurns("agents", targets, SCENARIOS.whole);
  await expectReconciled(targets[0]);
  await targets[0].stop();
  return {
    goals: [atLeast(0.85, "An agent, against a plain key", figures[1].perSecond / figures[0].perSecond)],
    sections: ["Whole replies under a full rulebook, after a week of calls:\n", comparison(targets, figures)],
  };
}
