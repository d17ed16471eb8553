// The name `waybill` on the public registry is not ours, so a project must get this very copy.
import { exec } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../project.ts";
import { UserError } from "../user-error.ts";

export function isInstalledIn(dir: string): boolean {
  const installed = join(dir, "node_modules/waybill");
  return existsSync(installed) && realpathSync(installed) === realpathSync(ROOT);
}

/** Its name has a digest, since two builds can have one version and npm caches a tarball by its path. */
export async function packOwnCopy(): Promise<{ name: string; bytes: Buffer }> {
  const scratch = await mkdtemp(join(tmpdir(), "waybill-pack-"));
  try {
    // Windows starts npm only through a shell, so the path goes in the environment.
    const env = { ...process.env, npm_config_pack_destination: scratch };
    await promisify(exec)("npm pack --loglevel=error", { cwd: ROOT, env }).catch((error) => {
      throw new UserError(`\`npm pack\` failed in ${ROOT}: ${error.stderr || error.message}`.trim());
    });
    const [file = ""] = await readdir(scratch);
    const bytes = await readFile(join(scratch, file));
    const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 8);
    return { name: file.replace(/\.tgz$/, `-${digest}.tgz`), bytes };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
