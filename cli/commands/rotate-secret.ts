import { parseArgs } from "node:util";
import { DAY_MS, parseDuration } from "../../core/time.ts";
import type { Command } from "../command.ts";
import { DEPLOYMENT_OPTIONS, findTarget } from "../gateway/deployment.ts";
import { Operator } from "../gateway/operator.ts";
import { rotateDeployed } from "../secret/deployed.ts";
import { rotateInFolder } from "../secret/local.ts";
import { WorkerSecrets } from "../secret/wrangler.ts";
import { UserError } from "../user-error.ts";

const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  keep: { type: "string" },
  // The longest that Cloudflare lets a cron trigger run.
  wait: { type: "string", default: "15m" },
  wrangler: { type: "string" },
  "database-url": { type: "string" },
} as const;

export const rotateSecret: Command = {
  summary: "Replace APP_SECRET, and reseal everything under the new one",
  usage: `[-- WRANGLER'S FLAGS]

For a deployment, with ADMIN_TOKEN and the present APP_SECRET in the environment:
  --url URL            the gateway; default WAYBILL_URL, and then the local stack
  --keep FILE          a new file, for both secrets and the progress
  --wait DURATION      after each of two changes, for work under the old ones to end; default 15m
  --wrangler PROGRAM   default: the one that is installed with Waybill

For a local stack, which must be stopped:
  --data DIR           its folder; default .waybill
  --database-url URL   if it is started with one

If it is interrupted, run it again as it was.`,

  async run(args) {
    const split = args.includes("--") ? args.indexOf("--") : args.length;
    const { values } = parseArgs({ args: args.slice(0, split), options: OPTIONS });
    const target = findTarget(values);
    if (target.kind === "local") {
      if (values.keep || values.wrangler || split < args.length)
        throw new UserError(
          "--keep and wrangler are for a deployment. Give its URL with --url or WAYBILL_URL.",
        );
      const id = await rotateInFolder({ dir: target.dir, databaseUrl: values["database-url"] });
      return console.log(
        `Everything is sealed under a new APP_SECRET, ${id}. It is in ${target.dir}/secrets.json, with the old one, which earlier backups need.`,
      );
    }

    const { keep: file } = values;
    if (!file)
      throw new UserError(
        "give a new file with --keep. It will have the only readable copy of the new secret.",
      );
    const waitMs = parseDuration(values.wait);
    if (waitMs === null || waitMs > DAY_MS)
      throw new UserError("--wait must be a duration of up to a day, such as 15m.");
    const flags = args.slice(split + 1);
    const outcome = await rotateDeployed({
      operator: new Operator(target.url, target.token),
      worker: new WorkerSecrets(values.wrangler, flags),
      file,
      target: [new URL(target.url).href, process.cwd(), ...flags],
      waitMs,
      say: (line) => console.log(line),
    });
    console.log(
      outcome === "rotated"
        ? `Done. ${file} has the new APP_SECRET, and the old one, which earlier backups need. Put both somewhere safe.`
        : `The rotation in ${file} is finished, and nothing was changed. For another, give a new file.`,
    );
  },
};
