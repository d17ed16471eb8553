// The isolate's memory under each load. An argument picks the cases whose names contain it.
import { cpus } from "node:os";
import { CASES } from "./cases.ts";
import { LIMIT_MB, withGauge } from "./rig.ts";

await withGauge(async (gauge) => {
  const idle = (await gauge.atRest()).toFixed(0);
  console.log(`${cpus().length} cores (${cpus()[0].model}), Node ${process.version}. Idle: ${idle} MB.\n`);
  console.log(
    `| | served | shed | MB held | MB at the peak | MB at the peak, with garbage | MB after | fits |\n${"| --- ".repeat(8)}|`,
  );
  for (const [name, load] of Object.entries(CASES)) {
    if (!name.includes(process.argv[2] ?? "")) continue;
    const { served, shed, held, peak } = await gauge.afterCollection(load);
    const after = await gauge.atRest();
    const figures = [served, shed, held, peak, await gauge.withGarbage(load), after];
    const cells = [name, ...figures.map((figure) => figure.toFixed(0)), peak <= LIMIT_MB ? "yes" : "no"];
    console.log(`| ${cells.join(" | ")} |`);
  }
});
