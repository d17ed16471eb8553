// A project's wrangler.toml: ours, with its paths led into the installed package.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { isObject, type JsonObject, objectOrEmpty } from "../../core/json/types.ts";
import { WRANGLER_FILE } from "../project.ts";

const PACKAGE = "node_modules/waybill";

const HEAD = `# Written by \`waybill init\`, and yours to change. ${PACKAGE}/docs/install.md says how to upgrade.
# Secrets, each set with \`wrangler secret put NAME\`: APP_SECRET, ADMIN_TOKEN and DATABASE_URL.
# Leave invocation logs and traces off: they would record URLs and callers.
`;

const TAIL = `# ${PACKAGE}/docs/configuration.md lists the variables.
# Name the log before the first deploy, since its name cannot be changed later.
# LOG_ORIGIN = "gateway.example.com/tlog"
`;

/** The lists that the Worker cannot run without. A release may add to any of them. */
const NEEDED_LISTS = ["compatibility_flags", "durable_objects.bindings", "migrations", "triggers.crons"];

const ours = (): JsonObject => parse(readFileSync(WRANGLER_FILE, "utf8"));

const inPackage = (path: unknown) => `${PACKAGE}/${path}`;

export function projectWranglerFile(): string {
  const { vars = {}, ...config } = ours();
  const [build, assets] = [objectOrEmpty(config.build), objectOrEmpty(config.assets)];
  const steps = `node cli/bin.mjs init --check && ${build.command}`;
  const text = stringify({
    ...config,
    main: inPackage(config.main),
    build: { ...build, command: steps.replaceAll("node cli/", `node ${inPackage("cli/")}`) },
    assets: { ...assets, directory: inPackage(assets.directory) },
    vars,
  });
  return `${HEAD}\n${text.trimEnd()}\n${TAIL}`;
}

/** What this release needs and a project's file lacks, each in words that say what to add. */
export function lackingIn(theirs: JsonObject): string[] {
  const wanted = ours();
  const lacking = NEEDED_LISTS.flatMap((path) =>
    listAt(wanted, path)
      .filter((item) => !listAt(theirs, path).some((had) => covers(had, item)))
      .map((item) =>
        isObject(item)
          ? `[[${path}]]\n${stringify(item).trimEnd()}`
          : `# In the list ${path}:\n${JSON.stringify(item)}`,
      ),
  );
  const { compatibility_date } = wanted;
  if (String(theirs.compatibility_date ?? "") < String(compatibility_date))
    lacking.unshift(`# In place of the earlier date:\n${stringify({ compatibility_date }).trimEnd()}`);
  return lacking;
}

function listAt(config: JsonObject, path: string): unknown[] {
  const list = path.split(".").reduce<unknown>((table, key) => objectOrEmpty(table)[key], config);
  return Array.isArray(list) ? list : [];
}

/** A project's entry may say more than ours. */
function covers(had: unknown, item: unknown): boolean {
  if (!isObject(item)) return had === item;
  return Object.entries(item).every(([key, value]) => isDeepStrictEqual(objectOrEmpty(had)[key], value));
}
