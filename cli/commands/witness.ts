import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { DAY_MS, parseDuration, SECOND_MS } from "../../core/time.ts";
import { formatKey } from "../../core/tlog/note.ts";
import type { Command } from "../command.ts";
import { Outage } from "../gateway/client.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findGateway } from "../gateway/deployment.ts";
import { PublicLog } from "../gateway/public-log.ts";
import { UserError } from "../user-error.ts";
import { cosignNewest, keyOf } from "../witness/cosign.ts";
import { openState } from "../witness/state.ts";

const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  state: { type: "string", default: ".waybill-witness" },
  name: { type: "string" },
  "log-key": { type: "string" },
  every: { type: "string" },
} as const;

function intervalOf(text: string): number {
  const ms = parseDuration(text) ?? 0;
  if (ms < SECOND_MS || ms > DAY_MS) throw new UserError("--every must be from 1s to 24h, such as 5m.");
  return ms;
}

export const witness: Command = {
  summary: "Cosign a transparency log, if it has only grown",
  usage: `[key]

  key            only print the witness's key, for the gateway's LOG_WITNESSES
  --state DIR    its private key and last checkpoint; default .waybill-witness
  --name NAME    its name, such as witness.example.com/w1, when it is first made
  --log-key KEY  the log's key; default: the one that the log first shows
  --every TIME   go on, such as each 5m; default: once
${DEPLOYMENT_USAGE}`,

  async run(args) {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    if (!["", "key"].includes(positionals.join(" ")))
      throw new UserError("use `waybill witness`, or `waybill witness key`. Give a gateway with --url.");
    const everyMs = values.every === undefined ? null : intervalOf(values.every);
    const log = positionals.length > 0 ? null : new PublicLog(findGateway(values));
    console.log(formatKey(keyOf(openState(values.state, values.name))));

    while (log) {
      try {
        const { origin, size } = await cosignNewest(log, values.state, values["log-key"]?.trim());
        console.log(`Cosigned ${origin} at size ${size}.`);
      } catch (error) {
        if (everyMs === null || !(error instanceof Outage)) throw error;
        console.error(`waybill: ${error.message}`);
      }
      if (everyMs === null) return;
      await sleep(everyMs);
    }
  },
};
