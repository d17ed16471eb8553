import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { DEFAULT_CONFIG_FILE, readConfigFile } from "../files/config.ts";
import { describeProvider } from "../gateway/changes.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../gateway/deployment.ts";
import { Operator } from "../gateway/operator.ts";
import { UserError } from "../user-error.ts";

const SECRETS = ["api_key", "bot_token", "signing_secret"];

/** `token` is a secret only in an agent: a trigger may extract a field of that name. */
function withoutSecrets(this: { kind?: unknown }, field: string, value: unknown): unknown {
  return SECRETS.includes(field) || (field === "token" && this.kind === "a2a") ? "[hidden]" : value;
}

export const apply: Command = {
  summary: "Send a config file to a deployment",
  usage: `[FILE]

  FILE         default ${DEFAULT_CONFIG_FILE}
  --dry-run    check the file and print what would be sent, without its keys
${DEPLOYMENT_USAGE}

With --url, the token comes from ADMIN_TOKEN.`,

  async run(args) {
    const options = { ...DEPLOYMENT_OPTIONS, "dry-run": { type: "boolean" } } as const;
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    if (positionals.length > 1) throw new UserError("give one config file.");
    const config = await readConfigFile(positionals[0] ?? DEFAULT_CONFIG_FILE, process.env);
    if (values["dry-run"]) {
      return console.log(JSON.stringify(config, withoutSecrets, 2));
    }
    const { url, token } = findDeployment(values, "ADMIN_TOKEN");
    const saved = await new Operator(url, token).apply(config);
    if (config.settings) console.log("settings: saved");
    for (const provider of saved) console.log(describeProvider(provider));
    for (const [kind, specs] of Object.entries(config.courier ?? {}))
      for (const id of Object.keys(specs)) console.log(`courier.${kind}.${id}: saved`);
  },
};
