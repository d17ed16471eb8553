// The commands that change a provider's offers.

import { parseArgs } from "node:util";
import type { Skipped } from "../../core/catalogue/price-file.ts";
import type { Command } from "../command.ts";
import { readJsonFile } from "../files/text.ts";
import { type Changes, describeChanges } from "../gateway/changes.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../gateway/deployment.ts";
import { Operator } from "../gateway/operator.ts";
import { UserError } from "../user-error.ts";

const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  "dry-run": { type: "boolean" },
  shadow: { type: "boolean" },
} as const;

const MANNER_USAGE = `  --dry-run    only show what would change
  --shadow     new offers get no traffic until they are promoted`;

const COMMON_USAGE = `${DEPLOYMENT_USAGE}

With --url, the token comes from ADMIN_TOKEN.`;

interface Request {
  method?: string;
  action: string;
  query?: Record<string, string | boolean | undefined>;
  body?: unknown;
}

function ask<Result extends Changes>(
  flags: { url?: string; data?: string },
  id: string,
  { method = "POST", action, query = {}, body }: Request,
): Promise<Result> {
  const { url, token } = findDeployment(flags, "ADMIN_TOKEN");
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  const path = `/admin/providers/${encodeURIComponent(id)}/${action}${search.size > 0 ? `?${search}` : ""}`;
  return new Operator(url, token).data(method, path, body);
}

export const sync: Command = {
  summary: "Read a provider's listing now, and follow it",
  usage: `PROVIDER

${MANNER_USAGE}
${COMMON_USAGE}`,

  async run(args) {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [id, ...more] = positionals;
    if (!id || more.length > 0) throw new UserError("give one provider's id.");
    const query = { dry_run: values["dry-run"], shadow: values.shadow };
    console.log(describeChanges(id, await ask(values, id, { action: "sync", query })));
  },
};

export const prices: Command = {
  summary: "Price a provider's models from OpenRouter's or models.dev's file",
  usage: `PROVIDER FILE

${MANNER_USAGE}
  --add        also add the file's models that the provider does not have
  --from ID    the provider to take from a models.dev file; default the preset's, or PROVIDER
  --clear      without a FILE: forget what was imported
${COMMON_USAGE}`,

  async run(args) {
    const options = {
      ...OPTIONS,
      add: { type: "boolean" },
      from: { type: "string" },
      clear: { type: "boolean" },
    } as const;
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const [id, file] = positionals;
    if (!id || positionals.length !== (values.clear ? 1 : 2))
      throw new UserError("give a provider's id, and either a file or --clear.");
    const dry_run = values["dry-run"];
    if (!file) {
      const cleared = await ask(values, id, { method: "DELETE", action: "prices", query: { dry_run } });
      return console.log(describeChanges(id, cleared));
    }
    const result = await ask<Changes & { skipped: Skipped[]; unknown: number }>(values, id, {
      action: "prices",
      query: { dry_run, shadow: values.shadow, add: values.add, from: values.from },
      body: await readJsonFile(file),
    });
    // A name from the file may hold a terminal's control codes.
    for (const { model, reason } of result.skipped)
      console.log(`skipped ${JSON.stringify(model)}: ${reason}`);
    if (result.unknown > 0)
      console.log(
        `The provider lacks ${result.unknown} of the file's models${values.add ? "" : "; --add adds them"}.`,
      );
    console.log(describeChanges(id, result));
  },
};

function move(action: string, summary: string): Command {
  return {
    summary,
    usage: `PROVIDER [MODEL...]

  MODEL        default: all
${COMMON_USAGE}`,

    async run(args) {
      const { values, positionals } = parseArgs({
        args,
        options: DEPLOYMENT_OPTIONS,
        allowPositionals: true,
      });
      const [id, ...models] = positionals;
      if (!id) throw new UserError("give a provider's id.");
      const body = models.length > 0 ? { models } : {};
      console.log(describeChanges(id, await ask(values, id, { action, body })));
    },
  };
}

export const promote = move("promote", "Give a provider's offers in shadow their share of the traffic");
export const demote = move("demote", "Put a provider's offers back in shadow");
