import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "smol-toml";
import * as z from "zod";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const MIGRATIONS = join(ROOT, "db/migrations");
export const WRANGLER_FILE = join(ROOT, "wrangler.toml");

const WranglerFile = z.object({
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()),
  assets: z.object({ directory: z.string(), binding: z.string() }),
  durable_objects: z.object({ bindings: z.array(z.object({ name: z.string(), class_name: z.string() })) }),
  triggers: z.object({ crons: z.array(z.string()) }),
});

/** The local stack takes its shape from the file that a deployment does. */
export function readWranglerFile() {
  return WranglerFile.parse(parse(readFileSync(WRANGLER_FILE, "utf8")));
}

export function ownVersion(): string {
  return z.object({ version: z.string() }).parse(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")))
    .version;
}

/** The script of the wrangler that is installed with Waybill. */
export function ownWrangler(): string {
  return join(dirname(createRequire(import.meta.url).resolve("wrangler/package.json")), "bin/wrangler.js");
}
