import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { parseObject } from "../../core/json/types.ts";
import { secretIdOf } from "../../core/keyring/secret.ts";
import { formatDuration, MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { writeDurably } from "../files/durable.ts";
import { readTextFile } from "../files/text.ts";
import { Outage } from "../gateway/client.ts";
import type { Operator } from "../gateway/operator.ts";
import { newSecret } from "../local/data-dir.ts";
import { reasonOf, UserError } from "../user-error.ts";
import { resealUnder } from "./reseal.ts";
import type { WorkerSecrets } from "./wrangler.ts";

const POLL_MS = SECOND_MS / 2;
/** How long a change of secrets may take to show at the gateway, whatever the wait. */
const [LEAST_PATIENCE_MS, MOST_PATIENCE_MS] = [10 * SECOND_MS, 2 * MINUTE_MS];

/** Cloudflare never gives a secret back, so both are on disk before either is sent. */
const Progress = z.object({
  format: z.literal(1),
  app_secret: z.string(),
  old_app_secret: z.string(),
  /** Which gateway, and how wrangler was told of its Worker. */
  target: z.array(z.string()),
  /** The last that is finished. Each is safe to take again. */
  step: z.enum(["made", "staged", "switched", "done"]),
});
type Progress = z.infer<typeof Progress>;

interface Rotation {
  operator: Operator;
  worker: WorkerSecrets;
  file: string;
  target: string[];
  /** How long work that began under a Worker's earlier secrets may go on. */
  waitMs: number;
  say(line: string): void;
}

/**
 * Two versions of a Worker run side by side for a while after each change. So every one can open with the new
 * secret before any seals with it, and none seals with the old one by the time that it is dropped.
 */
export async function rotateDeployed(rotation: Rotation): Promise<"rotated" | "was_done"> {
  const { operator, worker, file, say } = rotation;
  const progress = existsSync(file) ? await resume(rotation) : await begin(rotation);
  if (progress.step === "done") return "was_done";
  const { app_secret: next, old_app_secret: old } = progress;
  const [nextId, oldId] = [secretIdOf(next), secretIdOf(old)];
  const finish = (step: Progress["step"]) => save(file, Object.assign(progress, { step }));

  if (progress.step === "made") {
    say(`1/3 Letting the Worker open with the new secret, ${nextId}.`);
    // Alone, this cannot harm another Worker that wrangler was pointed at by mistake.
    await worker.put({ APP_SECRET_PREVIOUS: next });
    await untilLive(rotation, oldId, nextId);
    await outwait(rotation);
    finish("staged");
  }
  if (progress.step === "staged") {
    say("2/3 Having it seal with the new secret.");
    await worker.put({ APP_SECRET: next, APP_SECRET_PREVIOUS: old });
    await untilLive(rotation, nextId, oldId);
    await outwait(rotation);
    finish("switched");
  }
  say(`3/3 Resealing, and then dropping the old secret, ${oldId}.`);
  await resealUnder(operator, nextId);
  if ((await worker.names()).includes("APP_SECRET_PREVIOUS")) await worker.delete("APP_SECRET_PREVIOUS");
  await untilLive(rotation, nextId, null);
  await operator.request("GET", "/ready");
  finish("done");
  return "rotated";
}

async function begin({ operator, worker, file, target }: Rotation): Promise<Progress> {
  const old = process.env.APP_SECRET?.trim();
  if (!old)
    throw new UserError("set APP_SECRET to the gateway's present secret, which Cloudflare cannot give back.");
  const { secret_id, previous_secret_id } = await operator.setup();
  if (secretIdOf(old) !== secret_id)
    throw new UserError(
      "APP_SECRET is not the gateway's present secret. To finish a rotation, give its file with --keep.",
    );
  await checkWorker(worker, previous_secret_id);
  // The first step replaces any previous secret, so nothing may need one.
  await resealUnder(operator, secret_id);
  const progress: Progress = {
    format: 1,
    app_secret: newSecret(),
    old_app_secret: old,
    target,
    step: "made",
  };
  save(file, progress);
  return progress;
}

const CHOOSE_ANOTHER =
  "Run this in its project's folder, or give wrangler's --name, --env or --config after --.";

/** The first step would replace the previous secret of another Worker. */
async function checkWorker(worker: WorkerSecrets, previousId: string | null): Promise<void> {
  const names = await worker.names();
  if (!names.includes("APP_SECRET") || names.includes("APP_SECRET_PREVIOUS") !== (previousId !== null))
    throw new UserError(
      `the Worker that wrangler sees does not have this gateway's secrets. ${CHOOSE_ANOTHER}`,
    );
}

async function resume({ operator, worker, file, target }: Rotation): Promise<Progress> {
  const { data } = Progress.safeParse(parseObject(await readTextFile(file)));
  if (!data) throw new UserError(`${file} exists, and is not the file of a rotation. Give another name.`);
  const hasMoved = data.target.join("\n") !== target.join("\n");
  if (hasMoved && data.step !== "made")
    throw new UserError(
      `${file} is of a rotation with another gateway, folder or flags: ${data.target.join(" ")}`,
    );
  const { secret_id, previous_secret_id } = await operator.setup();
  const expected = { made: [data.old_app_secret], staged: [data.old_app_secret, data.app_secret] };
  const secrets = data.step === "made" || data.step === "staged" ? expected[data.step] : [data.app_secret];
  if (!secrets.map(secretIdOf).includes(secret_id))
    throw new UserError(
      `the gateway's APP_SECRET is not the one that ${file} expects. For a new rotation, give a new file.`,
    );
  if (!hasMoved) return data;
  await checkWorker(worker, previous_secret_id);
  // The way to the Worker has been corrected. Nothing is sealed under the secret yet, and the wrong Worker may have it.
  const progress = { ...data, target, app_secret: newSecret() };
  save(file, progress);
  return progress;
}

function save(file: string, progress: Progress): void {
  try {
    writeDurably(file, `${JSON.stringify(progress, null, 2)}\n`);
  } catch (error) {
    throw new UserError(`cannot write ${file}: ${reasonOf(error)}`);
  }
}

async function untilLive(
  { operator, waitMs }: Rotation,
  id: string,
  previousId: string | null,
): Promise<void> {
  const deadline = Date.now() + Math.min(Math.max(waitMs, LEAST_PATIENCE_MS), MOST_PATIENCE_MS);
  for (;;) {
    const isLast = Date.now() > deadline;
    const setup = await operator.setup().catch((error) => {
      if (isLast || !(error instanceof Outage)) throw error;
    });
    if (setup?.secret_id === id && setup.previous_secret_id === previousId) return;
    if (isLast)
      throw new UserError(
        `the gateway does not show the change, so wrangler may have changed another Worker, whose APP_SECRET_PREVIOUS you should then delete. ${CHOOSE_ANOTHER}`,
      );
    await sleep(POLL_MS);
  }
}

async function outwait({ waitMs, say }: Rotation): Promise<void> {
  if (waitMs > 0) say(`    Waiting ${formatDuration(waitMs)}, for work that began before this to end.`);
  await sleep(waitMs);
}
