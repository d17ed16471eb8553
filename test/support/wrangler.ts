import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { listen } from "../../cli/local/http.ts";
import { startGateway } from "./gateway.ts";

export const WRANGLER = join(import.meta.dirname, "wrangler-client.mjs");

const OPTIONS = { name: { type: "string", default: "waybill" }, format: { type: "string" } };

/**
 * `wrangler secret list`, `bulk` and `delete`, as of wrangler 4.86, for an account with two Workers. Each change
 * to `waybill` restarts this gateway with its new secrets, on the same port, database and objects.
 */
export async function startWrangler(first, options) {
  const { dataDir, db, url } = first;
  const file = join(dataDir, "secrets.json");
  const stored = JSON.parse(readFileSync(file, "utf8"));
  const cloud = {
    gateway: first,
    workers: { waybill: { APP_SECRET: stored.app_secret }, staging: { APP_SECRET: "of another gateway" } },
    commands: [],
    /** Called before each change takes effect, and after. */
    around: async (_moment) => undefined,
  };

  async function deploy(name, secrets) {
    await cloud.around("before");
    cloud.workers[name] = secrets;
    if (name === "waybill") {
      const { APP_SECRET, ...variables } = secrets;
      await cloud.gateway.stack.stop();
      writeFileSync(file, JSON.stringify({ ...stored, app_secret: APP_SECRET }));
      cloud.gateway = await startGateway({
        ...options,
        database: db,
        dataDir,
        variables,
        port: Number(new URL(url).port),
      });
    }
    await cloud.around("after");
  }

  async function run({ args, input }) {
    cloud.commands.push(args.join(" "));
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [noun, verb, key, ...rest] = positionals;
    const secrets = cloud.workers[values.name];
    const isKnown = noun === "secret" && rest.length === 0 && (verb === "delete") === (key !== undefined);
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
  return Object.assign(cloud, {
    env: { WRANGLER_STAND_IN: listener.url },
    async close() {
      await listener.close();
      await cloud.gateway.stack.stop();
    },
  });
}
