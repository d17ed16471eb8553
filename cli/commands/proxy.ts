import { homedir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { LANES } from "../../core/lanes/lanes.ts";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import type { Command } from "../command.ts";
import { httpUrlOf, portOf } from "../flags.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment, findGateway } from "../gateway/deployment.ts";
import { PublicLog } from "../gateway/public-log.ts";
import { UserError } from "../user-error.ts";
import { readTrust } from "../verify/trust.ts";

const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  relay: { type: "string" },
  "log-key": { type: "string" },
  witness: { type: "string", multiple: true },
  lane: { type: "string", default: "public" },
  wallet: { type: "string", default: join(homedir(), ".waybill-wallet") },
  fill: { type: "string" },
  "no-tokens": { type: "boolean", default: false },
  port: { type: "string", default: "8789" },
  json: { type: "boolean", default: false },
} as const;

export const proxy: Command = {
  summary: "Offer Oblivious HTTP and a wallet of blind tokens on a local port",
  usage: `

  --relay URL    default: straight to the gateway, which then sees your address
  --log-key KEY  the gateway's /tlog/key, or a file of it; default: ask the gateway, the first time only
  --witness KEY  a witness that must have cosigned the log; may be repeated
  --lane LANE    the least that every call may have: ${LANES.join(", ")}
  --wallet DIR   default ~/.waybill-wallet
  --fill USD     first buy what the wallet lacks of this amount, with WAYBILL_API_KEY
  --no-tokens    pay with each client's own API key
  --port N       default 8789; 0 takes any free port
  --json         when ready, print one line of JSON
${DEPLOYMENT_USAGE}

If WAYBILL_PROXY_KEY is set, clients must give it as their API key.`,

  async run(args) {
    const { values } = parseArgs({ args, options: OPTIONS });
    const port = portOf(values.port);
    const lane = LANES.find((name) => name === values.lane.toLowerCase());
    if (!lane) throw new UserError(`--lane must be one of ${LANES.join(", ")}.`);
    const localKey = process.env.WAYBILL_PROXY_KEY?.trim() || undefined;
    const paysWithTokens = !values["no-tokens"];
    if (!paysWithTokens && (values.fill !== undefined || localKey || lane === "unlinkable"))
      throw new UserError(
        "--fill, --lane unlinkable and WAYBILL_PROXY_KEY need tokens. Leave out --no-tokens.",
      );
    if (lane === "unlinkable" && !values.relay) throw new UserError("--lane unlinkable needs a --relay.");
    const relay = values.relay
      ? httpUrlOf(values.relay, "--relay")
      : new URL(GATEWAY_PATH, findGateway(values)).href;
    const trust = await readTrust(values);

    const { startProxy } = await import("../proxy/start.ts");
    const { url, wallet, close } = await startProxy({
      relay,
      port,
      lane,
      localKey,
      paysWithTokens,
      dir: values.wallet,
      witnesses: trust.witnesses,
      fill: values.fill === undefined ? undefined : { usd: values.fill, apiKey: buyerKey(values) },
      async logKey(pinned) {
        if (pinned && trust.logKey && pinned !== trust.logKey)
          throw new UserError(`${values.wallet} is for another gateway. Give this one another --wallet.`);
        return pinned ?? trust.logKey ?? new PublicLog(findGateway(values)).key();
      },
    });
    for (const signal of ["SIGINT", "SIGTERM"])
      process.on(signal, () => close().finally(() => process.exit(0)));

    if (!values.relay)
      console.error("waybill: there is no --relay, so the gateway sees this computer's address.");
    const balance = wallet?.balance() ?? null;
    if (values.json) return console.log(JSON.stringify({ url, wallet: balance }));
    console.log(`OPENAI_BASE_URL=${url}/v1\nANTHROPIC_BASE_URL=${url}`);
    if (balance) console.log(`The wallet has $${balance.usd} in ${balance.tokens} tokens.`);
  },
};

/** The local stack's own key is for the local stack alone, so a relay to elsewhere must not get it by default. */
function buyerKey(flags: { url?: string; data?: string; relay?: string }): string {
  const given = process.env.WAYBILL_API_KEY?.trim();
  if (given) return given;
  if (flags.relay && !flags.data) throw new UserError("--fill needs WAYBILL_API_KEY.");
  return findDeployment(flags, "WAYBILL_API_KEY").token;
}
