import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { listen } from "../../cli/local/http.ts";
import { startGateway } from "./gateway.ts";

export const WRANGLER = join(import.meta.dirname, "wrangler-client.mjs");

const OPTIONS = { name: { type: "string", default: "waybill" }, format: { type: "string" } };

/** `wrangler deploy` and `wrangler secret`, as of wrangler 4.86. `restart` is given the secrets of `waybill` at each change. */
export async function startCloud(workers, restart) {
  const cloud = {
    workers,
    commands: [],
    /** Called before each change takes effect, and after. */
    around: async (_moment) => undefined,
  };

  async function deploy(name, secrets) {
    await cloud.around("before");
    cloud.workers[name] = secrets;
    if (name === "waybill") await restart(secrets);
    await cloud.around("after");
  }

  async function run({ args, input }) {
    cloud.commands.push(args.join(" "));
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [noun, verb, key, ...rest] = positionals;
    const secrets = cloud.workers[values.name];
    if (args.join(" ") === "deploy") {
      await deploy(values.name, secrets ?? {});
      return `Deployed ${values.name}`;
    }
    const takesKey = verb === "delete" || verb === "put";
    const isKnown = noun === "secret" && rest.length === 0 && takesKey === (key !== undefined);
    if (!isKnown || (values.format && verb !== "list")) throw new Error(`Unknown arguments: ${args}`);
    if (!secrets) throw new Error(`Worker "${values.name}" not found.`);
    if (verb === "list")
      return JSON.stringify(
        Object.keys(secrets).map((name) => ({ name, type: "secret_text" })),
        null,
        "  ",
      );
    if (verb === "bulk") {
      const given = JSON.parse(input);
      if (Object.values(given).some((value) => typeof value !== "string")) throw new Error("Not a string.");
      await deploy(values.name, { ...secrets, ...given });
      return `✨ ${Object.keys(given).length} secrets successfully uploaded`;
    }
    if (verb === "put") {
      await deploy(values.name, { ...secrets, [key]: input.trimEnd() });
      return `✨ Success! Uploaded secret ${key}`;
    }
    if (verb !== "delete") throw new Error(`Unknown argument: ${verb}`);
    const { [key]: deleted, ...kept } = secrets;
    if (deleted === undefined) throw new Error(`Binding '${key}' not found.`);
    await deploy(values.name, kept);
    return `✨ Success! Deleted secret ${key}`;
  }

  const listener = await listen(async (request, response) => {
    const said = await run(await json(request)).catch(({ message }) => {
      response.statusCode = 400;
      return `✘ [ERROR] ${message}`;
    });
    response.end(said);
  });
  return Object.assign(cloud, { env: { WRANGLER_STAND_IN: listener.url }, close: listener.close });
}

/** An account with two Workers. Each change restarts this gateway, on the same port, database and objects. */
export async function startWrangler(first, options) {
  const { dataDir, db, url } = first;
  const file = join(dataDir, "secrets.json");
  const stored = JSON.parse(readFileSync(file, "utf8"));
  const workers = {
    waybill: { APP_SECRET: stored.app_secret },
    staging: { APP_SECRET: "of another gateway" },
  };
  const cloud = await startCloud(workers, async ({ APP_SECRET, ...variables }) => {
    await cloud.gateway.stack.stop();
    writeFileSync(file, JSON.stringify({ ...stored, app_secret: APP_SECRET }));
    const port = Number(new URL(url).port);
    cloud.gateway = await startGateway({ ...options, database: db, dataDir, variables, port });
  });
  const closeListener = cloud.close;
  return Object.assign(cloud, {
    gateway: first,
    async close() {
      await closeListener();
      await cloud.gateway.stack.stop();
    },
  });
}
