import { AGENT_CARD_PATH } from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { SECOND_MS } from "../../../core/time.ts";
import type { Config } from "../../../core/variables.ts";
import { readText, send } from "../../egress.ts";

const CARD_MS = 10 * SECOND_MS;
const MAX_REPLY_BYTES = 8 * 1024 * 1024;
const PROTOCOL_HEADERS = ["a2a-version", "a2a-extensions", "x-a2a-extensions"];

export interface Endpoint {
  url: string;
  token: string | null;
}

export interface Line {
  client: Client;
  /** The HTTP status of the last request, or null if it got none. The SDK's errors do not all keep it. */
  lastStatus(): number | null;
}

function cardUrls(url: string): string[] {
  if (url.endsWith(".json")) return [url];
  return [
    ...new Set([`${url.replace(/\/+$/, "")}/${AGENT_CARD_PATH}`, new URL(`/${AGENT_CARD_PATH}`, url).href]),
  ];
}

/** Reads an agent's card, and speaks whichever version and transport it offers. `signal` bounds every request. */
export async function connect(config: Config, { url, token }: Endpoint, signal: AbortSignal): Promise<Line> {
  let status: number | null = null;
  const request = async (input: RequestInfo | URL, init: RequestInit | undefined, ends: AbortSignal) => {
    // A card often has the agent's inner address. And the token must go to no host but the operator's choice.
    const { pathname, search } = new URL(String(input));
    const target = Object.assign(new URL(new URL(url).origin), { pathname, search });
    const headers = Object.fromEntries(new Headers(init?.headers));
    status = null;
    const response = await send(config, {
      url: target.href,
      chosenBy: "operator",
      headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      setHeaders: Object.fromEntries(
        Object.entries(headers).filter(([name]) => PROTOCOL_HEADERS.includes(name)),
      ),
      body: init?.method === "POST" ? String(init.body ?? "") : undefined,
      signal: ends,
    });
    status = response.status;
    // The SDK bounds each event of a stream, and nothing else.
    if (response.ok && response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
    return new Response((await readText(response, MAX_REPLY_BYTES)) || null, response);
  };

  const legacyCompat = { enabled: true };
  const options = {
    legacyCompat,
    fetchImpl: ((input, init) => request(input, init, signal)) as typeof fetch,
  };
  const cardEnds = AbortSignal.any([signal, AbortSignal.timeout(CARD_MS)]);
  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
    cardResolver: new DefaultAgentCardResolver({
      legacyCompat,
      fetchImpl: (input, init) => request(input, init, cardEnds),
    }),
  });
  const [first = url, second] = cardUrls(url);
  const client = await factory.createFromUrl(first, first).catch((error) => {
    if (second && status !== null) return factory.createFromUrl(second, second);
    throw error;
  });
  return { client, lastStatus: () => status };
}
