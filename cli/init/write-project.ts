import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { reasonOf, UserError } from "../user-error.ts";
import { isInstalledIn, packOwnCopy } from "./own-copy.ts";
import { projectWranglerFile } from "./wrangler-file.ts";

/** Wrangler would read either of the last two in place of the first. */
const WRANGLER_FILES = ["wrangler.toml", "wrangler.json", "wrangler.jsonc"];

/** What is built, and what can hold a secret. */
export const IGNORED = [
  "node_modules/",
  ".wrangler/",
  ".waybill*/",
  ".dev.vars",
  ".env",
  "waybill.toml",
  "secrets.json",
  "*.age",
  "backup-key.txt",
];

type Files = Record<string, string | Buffer>;

/** Writes all of a project's files or none, and replaces nothing. Gives their names. */
export async function writeProject(dir: string): Promise<string[]> {
  try {
    mkdirSync(dir, { recursive: true });
  } catch (error) {
    throw new UserError(`cannot use ${dir} for a project: ${reasonOf(error)}`);
  }
  const has = (name: string) => lstatSync(join(dir, name), { throwIfNoEntry: false }) !== undefined;
  const taken = WRANGLER_FILES.find(has);
  if (taken)
    throw new UserError(`${join(dir, taken)} already exists, so nothing was written. Give another folder.`);
  if (has("package.json") && !isInstalledIn(dir))
    throw new UserError(
      `${join(dir, "package.json")} already exists and has not installed this copy of Waybill, so nothing was written. Give another folder, or install Waybill there and run that copy.`,
    );

  const files: Files = {
    ...(!has("package.json") && (await packageFiles())),
    ...(!has(".gitignore") && { ".gitignore": `${IGNORED.join("\n")}\n` }),
    "wrangler.toml": projectWranglerFile(),
  };
  writeAll(dir, files);
  return Object.keys(files);
}

async function packageFiles(): Promise<Files> {
  const { name, bytes } = await packOwnCopy();
  const project = {
    name: "waybill-gateway",
    private: true,
    type: "module",
    scripts: { start: "waybill dev", deploy: "wrangler deploy" },
    dependencies: { waybill: `file:vendor/${name}` },
  };
  return { [`vendor/${name}`]: bytes, "package.json": `${JSON.stringify(project, null, 2)}\n` };
}

function writeAll(dir: string, files: Files): void {
  const written: string[] = [];
  try {
    for (const [name, contents] of Object.entries(files)) {
      const path = join(dir, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, contents, { flag: "wx" });
      written.push(path);
    }
  } catch (error) {
    for (const path of written) rmSync(path);
    throw new UserError(`cannot write the project, so nothing was kept: ${reasonOf(error)}`);
  }
}
