// The surroundings of a deployment's fixture, the same when it is recorded and when it is opened.
import { readFileSync } from "node:fs";
import { vi } from "vitest";
import { keyOf } from "../../cli/witness/cosign.ts";
import { GATEWAY_PATH } from "../../core/ohttp/protocol.ts";
import { formatKey } from "../../core/tlog/note.ts";
import { privateClient } from "../../sdk/index.ts";
import { createApi } from "../../web/api/client.ts";
import { jsonOf } from "../../web/console/activity/files.ts";
import { exportOf } from "../../web/console/export/file.ts";
import { startSlack } from "../support/courier/slack.ts";
import { SIMULATING, startEnclave } from "../support/enclave.ts";
import { startGateway } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { startProvider } from "../support/provider.ts";
import { startBotApi } from "../support/telegram.ts";

export const SLACK = { token: "xoxb-made-up", secret: "made-up-signing-secret", channel: "C0FIXTURE" };

const trueNow = Date.now;

/** Has this process's clock run on from `at`. Call it before opening an embedded database, whose timers cannot follow a jump. */
export function setClock(at) {
  const shiftMs = at - trueNow();
  Date.now = () => trueNow() + shiftMs;
  return () => {
    Date.now = trueNow;
  };
}

/** Starts stand-ins, and a gateway on this process's clock. */
export async function startStage({ dataDir, database, witness }) {
  const shiftMs = Date.now() - trueNow();
  const [provider, slack, telegram] = [await startProvider(), await startSlack(), await startBotApi()];
  const enclave = await startEnclave(provider.origin);
  const hosts = {
    "https://provider.example": provider.origin,
    "https://enclave.example": new URL(enclave.url).origin,
    "https://slack.example": new URL(slack.url).origin,
    "https://telegram.example": telegram.url,
  };
  const wrapper = [
    `const [SHIFT_MS, HOSTS] = ${JSON.stringify([shiftMs, hosts])};`,
    readFileSync(new URL("period-worker.js", import.meta.url), "utf8"),
    PROBE_WRAPPER.replaceAll(/probed\((built\.\w+)\)/g, "probed(inPeriod($1))"),
  ].join("\n");
  const variables = {
    ...SIMULATING,
    ...telegram.variables,
    TELEGRAM_API_URL: "https://telegram.example",
    LOG_WITNESSES: formatKey(keyOf(witness)),
    LOG_ORIGIN: "gateway.example/tlog",
  };
  const gateway = await startGateway({ dataDir, database, variables, wrapper });
  Object.assign(slack, SLACK, { appUrl: `${gateway.url}/courier/slack/team` });
  return {
    ...{ gateway, provider, slack, telegram },
    async stop() {
      await gateway.stop();
      await Promise.all([provider, enclave, slack, telegram].map((standIn) => standIn.close()));
    },
  };
}

/** As `waybill proxy` makes it, but with no relay. */
export function privateClientOf({ url }, folder, logKey) {
  return privateClient({
    relay: url + GATEWAY_PATH,
    logKey,
    wallet: folder.store,
    checkpoint: folder.pinned?.checkpoint,
    onCheckpoint: (checkpoint) => folder.pin(logKey, checkpoint),
  });
}

/** The two files that the console saves, made by its own code. */
export async function consoleFilesOf(client) {
  const send = fetch;
  const session = {
    api: createApi(client.key),
    may: () => true,
    key: await client.data("GET", "/api/v1/key"),
  };
  const { signal } = new AbortController();
  const textOf = async (pieces) => {
    let text = "";
    for await (const { content } of pieces) text += content;
    return text;
  };
  vi.stubGlobal("location", { origin: "https://gateway.example" });
  vi.stubGlobal("fetch", (path, init) => send(client.url + path, init));
  try {
    return {
      "export.jsonl": await textOf(exportOf(session, signal, () => {})),
      "calls.json": await textOf(jsonOf(session.api, {}, signal)),
    };
  } finally {
    vi.unstubAllGlobals();
  }
}
