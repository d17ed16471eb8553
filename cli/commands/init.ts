import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { readTomlFile } from "../files/text.ts";
import { lackingIn } from "../init/wrangler-file.ts";
import { IGNORED, writeProject } from "../init/write-project.ts";
import { UserError } from "../user-error.ts";

const OPTIONS = { check: { type: "boolean", default: false } } as const;

export const init: Command = {
  summary: "Write a project that is ready for `wrangler deploy`",
  usage: `[DIR]

  DIR       default: this folder. No file in it is replaced.
  --check   write nothing, and print what DIR's wrangler.toml lacks for this release`,

  async run(args) {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    if (positionals.length > 1) throw new UserError("give one folder. Quote a name that has a space in it.");
    const [dir = "."] = positionals;
    if (values.check) return check(join(dir, "wrangler.toml"));
    console.log(nextSteps(dir, await writeProject(dir)));
  },
};

async function check(file: string): Promise<void> {
  const lacking = lackingIn(await readTomlFile(file));
  if (lacking.length === 0) return console.log(`${file} has all that this release needs.`);
  console.log(`${lacking.join("\n\n")}\n`);
  throw new UserError(`${file} lacks what this release needs. Add the lines above.`);
}

function nextSteps(dir: string, written: string[]): string {
  return [
    `Wrote ${written.join(", ")}.`,
    ...(written.includes(".gitignore")
      ? []
      : [`Your .gitignore was kept. It should list ${IGNORED.join(" ")}`]),
    "",
    `Next, in ${dir === "." ? "this folder" : dir}:`,
    "",
    ...(written.includes("package.json") ? ["  npm install"] : []),
    "  npx waybill dev       # the whole gateway, on this machine",
    "  npx waybill migrate   # with DATABASE_URL set to a Neon database",
    "  npx wrangler deploy   # once LOG_ORIGIN is set in wrangler.toml",
    "",
    "node_modules/waybill/docs/operations.md has the secrets to set after that.",
    "An upgrade can bring new object bindings. `wrangler deploy` then stops, and prints the lines to add.",
  ].join("\n");
}
