import { parseArgs } from "node:util";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { HOUR_MS } from "../../core/time.ts";
import type { Command } from "../command.ts";
import { httpUrlOf, portOf } from "../flags.ts";
import { LOOPBACK } from "../local/http.ts";
import { reasonOf, UserError } from "../user-error.ts";

const KEY_VARIABLE = "WAYBILL_RELAY_KEY";

const OPTIONS = {
  gateway: { type: "string" },
  host: { type: "string", default: LOOPBACK },
  port: { type: "string", default: "8788" },
  json: { type: "boolean", default: false },
} as const;

function gatewayOf(text: string | undefined): URL {
  if (!text) throw new UserError("--gateway must be a URL, such as https://gateway.example.com.");
  const url = new URL(httpUrlOf(text, "--gateway"));
  if (url.protocol === "http:" && ![LOOPBACK, "localhost", "[::1]"].includes(url.hostname))
    throw new UserError(
      "--gateway must use https unless it is on this machine, or others could read the relay's key.",
    );
  if (url.pathname !== "/" && url.pathname !== GATEWAY_PATH)
    throw new UserError(`--gateway takes no path. Use ${url.origin}.`);
  return new URL(GATEWAY_PATH, url.origin);
}

export const relay: Command = {
  summary: "Run an Oblivious HTTP relay for one gateway",
  usage: `--gateway URL

  --gateway URL  the gateway; its key for this relay is read from ${KEY_VARIABLE}
  --host HOST    default ${LOOPBACK}
  --port N       default 8788; 0 takes any free port
  --json         when ready, print one line of JSON`,

  async run(args) {
    const { values } = parseArgs({ args, options: OPTIONS });
    const gateway = gatewayOf(values.gateway);
    const port = portOf(values.port);
    const key = process.env[KEY_VARIABLE]?.trim() || undefined;
    if (key && !/^[\w-]+$/.test(key))
      throw new UserError(`${KEY_VARIABLE} is not a relay key. Set the key alone.`);

    const { startRelay } = await import("../relay/server.ts");
    const { url, counters } = await startRelay({
      gateway,
      key,
      host: values.host,
      port,
    }).catch((error) => {
      throw new UserError(`the relay cannot listen: ${reasonOf(error)}.`);
    });
    if (!key)
      console.error(
        `waybill: ${KEY_VARIABLE} is not set, so the gateway will limit this relay as one address and refuse it the unlinkable lane.`,
      );

    // Counters are not served: watched closely, they would give away the time of each request.
    const report = () => console.error(JSON.stringify(counters));
    setInterval(report, HOUR_MS);
    for (const signal of ["SIGINT", "SIGTERM"]) {
      process.on(signal, () => {
        report();
        process.exit(0);
      });
    }
    console.log(values.json ? JSON.stringify({ url }) : `Relaying ${url} to ${gateway}`);
  },
};
