import { mentionsAddress } from "../../core/net/mentions.ts";
import type { Echo } from "../../core/operations/reports.ts";
import { SECOND_MS } from "../../core/time.ts";
import { randomHex } from "../bytes.ts";
import { PROVIDERS } from "../calls/upstream.ts";
import type { Context } from "../context.ts";
import { readText } from "../egress.ts";

const TIMEOUT_MS = 10 * SECOND_MS;
const MAX_REPLY_BYTES = 64 * 1024;

/**
 * Sends an echo server what a provider would be sent, by the same way, and looks for the caller's address in
 * what it says that it got. The made-up key shows that the reply has the headers, without which it proves nothing.
 */
export async function askEcho({ config }: Context, url: string, address: string | null): Promise<Echo> {
  const mark = randomHex(16);
  const reply = await PROVIDERS.send(config, {
    url,
    chosenBy: "operator",
    headers: {
      accept: "application/json",
      "content-type": "application/json",
      authorization: `Bearer ${mark}`,
    },
    body: "{}",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  const text = reply && (await readText(reply, MAX_REPLY_BYTES).catch(() => null));
  return {
    status: reply && text !== null ? reply.status : null,
    shows_headers: text?.includes(mark) ?? false,
    shows_address: address === null ? null : mentionsAddress(text ?? "", address),
  };
}
