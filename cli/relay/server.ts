import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import type { Listener } from "../local/http.ts";
import { type Counters, createRelay } from "./app.ts";
import { forwardTo } from "./forward.ts";

interface RelayOptions {
  /** The gateway's Oblivious HTTP resource. */
  gateway: URL;
  key: string | undefined;
  host: string;
  port: number;
}

export async function startRelay({
  gateway,
  key,
  host,
  port,
}: RelayOptions): Promise<Listener & { counters: Counters }> {
  const counters = { relayed: 0, refused_by_gateway: 0, refused_by_relay: 0, failed: 0 };
  const app = createRelay(forwardTo(gateway, key), counters);
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening");
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    counters,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
