import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildWorker } from "../../cli/local/build.ts";
import { startRuntime } from "../../cli/local/runtime.ts";
import { percentile } from "./load.ts";
import { fixed, table, under } from "./report.ts";
import { ownWorkerdCpuMs } from "./resources.ts";
import { rounds } from "./rounds.ts";

/** The CPU time that workerd has taken by when it listens, and then for one request that is no model call. */
async function start(script, objectsDir) {
  const runtime = await startRuntime({ script, port: 0, objectsDir, variables: {}, onLog() {} });
  try {
    const readyMs = ownWorkerdCpuMs();
    await (await fetch(`${runtime.url}/health`)).text();
    return { readyMs, restMs: ownWorkerdCpuMs() - readyMs };
  } finally {
    await runtime.stop();
  }
}

export async function measureStartup({ dir }) {
  const bundle = readFileSync(await buildWorker(), "utf8");
  const runs = [];
  for (let round = 0; round < 2 * rounds; round++) {
    console.error(`startup: round ${round + 1}`);
    const empty = await start("export default { fetch: () => new Response() }", join(dir, "startup"));
    const ours = await start(bundle, join(dir, "startup"));
    runs.push({ readyMs: ours.readyMs - empty.readyMs, restMs: ours.restMs - empty.restMs });
  }
  const median = (figure) =>
    percentile(
      runs.map((run) => run[figure]),
      0.5,
    );
  const row = [fixed(bundle.length / 1e6, 1), fixed(median("readyMs"), 0), fixed(median("restMs"), 0)];
  return {
    goals: [under(200, "Start-up, ms", median("readyMs"))],
    sections: [
      "Start-up, over that of an empty Worker:\n",
      table(["Bundle, MB", "CPU ms to start", "CPU ms for the first request that is no model call"], [row]),
    ],
  };
}
