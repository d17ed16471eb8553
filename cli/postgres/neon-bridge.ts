import { randomBytes } from "node:crypto";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { dump } from "../backup/dump.ts";
import { type Listener, listen, sendJson } from "../local/http.ts";
import type { Postgres, Query } from "./backend.ts";

export interface Bridge extends Listener {
  /** For the Worker's DATABASE_URL. Its password is what keeps this machine's other programs out. */
  connectionString: string;
}

/** Not Neon's. Only the stack's own process can open the embedded database, so `waybill backup` asks here. */
const DUMP_PATH = "/dump";

export type BridgeAddress = Pick<Bridge, "url" | "connectionString">;

export async function* fetchDump({ url, connectionString }: BridgeAddress): AsyncIterable<Uint8Array> {
  const reply = await fetch(url + DUMP_PATH, { headers: { "neon-connection-string": connectionString } });
  if (!reply.ok || !reply.body) throw new Error(`the stack's database answered ${reply.status}`);
  yield* reply.body;
}

/** Serves a Postgres over Neon's HTTP protocol, so that the Worker uses the driver it deploys with. */
export async function startNeonBridge(postgres: Postgres): Promise<Bridge> {
  const password = randomBytes(24).toString("hex");
  const listener = await listen(async (request, response) => {
    if (!String(request.headers["neon-connection-string"]).includes(`:${password}@`)) {
      return sendJson(response, 401, { message: "password authentication failed" });
    }
    if (request.url === DUMP_PATH) return postgres.transact((sql) => pipeline(dump(sql), response));
    const body = (await json(request)) as Query | { queries: Query[] };
    try {
      const results = await postgres.run("queries" in body ? body.queries : [body]);
      sendJson(response, 200, "queries" in body ? { results } : results[0]);
    } catch (error) {
      // Neon answers 400 to an error from Postgres itself, which is the kind that has a severity.
      const { message, code, severity } = error as Error & { code?: string; severity?: string };
      sendJson(response, severity ? 400 : 503, { message, code, severity });
    }
  });
  return { ...listener, connectionString: `postgres://waybill:${password}@localhost/waybill` };
}
