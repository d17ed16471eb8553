import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { ownWrangler, ROOT, WRANGLER_FILE } from "../project.ts";
import { buildSite } from "../site.mjs";
import { stamp } from "../stamp.mjs";

const SOURCE_FOLDERS = ["functions", "durable-objects", "cron", "services", "db", "core"];
const BUILDS = join(ROOT, ".wrangler/builds");

/** Wrangler would otherwise report usage and look for updates. */
const OFFLINE = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};

/** Builds the Worker and its site as `wrangler deploy` does, unless their source is unchanged. Gives the bundle's path. */
export async function buildWorker(): Promise<string> {
  await buildSite();
  const name = `${sourceDigest()}.js`;
  const bundle = join(BUILDS, name);
  if (existsSync(bundle)) return bundle;

  await mkdir(BUILDS, { recursive: true });
  const draft = await mkdtemp(join(BUILDS, "draft-"));
  // Left to search, wrangler would prefer a wrangler.json in the project that has installed us.
  const args = [ownWrangler(), "deploy", "--config", WRANGLER_FILE, "--dry-run", "--outdir", draft];
  try {
    await promisify(execFile)(process.execPath, args, { cwd: ROOT, env: { ...process.env, ...OFFLINE } });
    await rename(join(draft, "index.js"), bundle);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  const outdated = readdirSync(BUILDS).filter((file) => file.endsWith(".js") && file !== name);
  await Promise.all(outdated.map((file) => rm(join(BUILDS, file), { force: true })));
  return bundle;
}

function sourceDigest(): string {
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)),
  );
  const hash = createHash("sha256").update(stamp);
  for (const file of ["wrangler.toml", "package.json", "package-lock.json", ...sources.sort()]) {
    const path = join(ROOT, file);
    if (/\.(ts|json|toml)$/.test(file) && existsSync(path)) hash.update(file).update(readFileSync(path));
  }
  return hash.digest("hex").slice(0, 16);
}
