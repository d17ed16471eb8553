import { SECOND_MS } from "../../core/time.ts";
import type { Context } from "../context.ts";
import { type Outbound, readText, send } from "../egress.ts";

const TIMEOUT_MS = 15 * SECOND_MS;
const MAX_REPLY_BYTES = 64 * 1024;

/** One request to a witness or to Rekor. A reply that is too long reads as empty. */
export async function exchange({ config }: Context, request: Pick<Outbound, "url" | "headers" | "body">) {
  const reply = await send(config, {
    ...request,
    chosenBy: "operator",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const text = (await readText(reply, MAX_REPLY_BYTES)) ?? "";
  return { status: reply.status, text, location: reply.headers.get("location") };
}

export class Refused extends Error {
  override readonly name = "Refused";
  readonly status: number;

  constructor(status: number) {
    super("the other party refused");
    this.status = status;
  }
}
