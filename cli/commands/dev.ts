import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { DEFAULT_CONFIG_FILE, EMPTY_CONFIG, readConfigFile } from "../files/config.ts";
import { portOf } from "../flags.ts";

const OPTIONS = {
  port: { type: "string", default: "8787" },
  data: { type: "string", default: ".waybill" },
  config: { type: "string" },
  "database-url": { type: "string" },
  "allow-loopback": { type: "boolean", default: false },
  "simulated-attestation": { type: "boolean", default: false },
  chain: { type: "boolean", default: false },
  json: { type: "boolean", default: false },
} as const;

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export const dev: Command = {
  summary: "Run the whole gateway on this machine",
  usage: `

  --port N             default 8787; 0 takes any free port
  --data DIR           all state and generated secrets; default .waybill
  --config FILE        providers and settings; default ${DEFAULT_CONFIG_FILE}, if it exists
  --database-url URL   a Postgres server to use instead of the embedded one
  --allow-loopback     let URLs that customers supply be loopback HTTP
  --simulated-attestation
                       count evidence that proves nothing, and let the demo provider give it
  --chain              start a local chain with a test token and a funded wallet
  --json               when ready, print one line of JSON`,

  async run(args) {
    const { values } = parseArgs({ args, options: OPTIONS });
    const port = portOf(values.port);
    const file = values.config ?? (existsSync(DEFAULT_CONFIG_FILE) ? DEFAULT_CONFIG_FILE : null);
    const config = file === null ? EMPTY_CONFIG : await readConfigFile(file, process.env);

    // Loaded late, so that a bad flag or file is reported at once.
    const { startStack } = await import("../local/stack.ts");
    const { furnish } = await import("../local/furnish.ts");
    const { chainInJson, welcome } = await import("../local/welcome.ts");
    const stack = await startStack({
      port,
      dataDir: values.data,
      database: values["database-url"],
      hasChain: values.chain,
      variables: {
        ...process.env,
        ALLOW_LOOPBACK: String(values["allow-loopback"]),
        SIMULATED_ATTESTATION: String(values["simulated-attestation"]),
      },
      onProgress: (line) => console.error(line),
      // Standard output is for the one line of --json.
      onLog: (line) => console.error(line),
    });
    for (const signal of STOP_SIGNALS) {
      // Miniflare's own handler would exit before the database is closed.
      process.removeAllListeners(signal);
      process.on(signal, () => stack.stop().finally(() => process.exit(0)));
    }

    try {
      const furnished = await furnish(stack, config, process.env, values["simulated-attestation"]);
      stack.startCron();
      const ready = {
        url: stack.url,
        admin_token: stack.adminToken,
        api_key: furnished.apiKey,
        chain: chainInJson(stack),
      };
      console.log(values.json ? JSON.stringify(ready) : welcome(stack, furnished));
    } catch (error) {
      await stack.stop();
      throw error;
    }
  },
};
