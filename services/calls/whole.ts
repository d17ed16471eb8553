import { type Failure, failure } from "../../core/calls/attempt.ts";
import type { WholeReply } from "../../core/dialects/codec.ts";
import { translateReply } from "../../core/dialects/translate-reply.ts";
import { WaybillError } from "../../core/errors.ts";
import { replyGuard } from "../../core/guardrails/output.ts";
import { saltedDigest } from "../receipts/digest.ts";
import { type Call, crossingOf, labelOf, replyHeaders } from "./call.ts";
import type { Exchange } from "./exchange.ts";
import { firstToAnswer } from "./fallback.ts";
import { settleCall } from "./settlement.ts";
import { asWithheld, type Withheld, withheldProblem } from "./withheld.ts";

/** Nothing is sent until the charge has committed, since the receipt goes in a header. */
export async function serveWhole(call: Call): Promise<Response> {
  const { exchange, content } = await firstToAnswer(call, async (exchange, response) => {
    const outcome = await readWhole(call, exchange, response);
    if (outcome.kind === "failure") call.footprint.letGoOfReply();
    return outcome;
  });
  exchange.end("ok");
  const headers = replyHeaders(call, "application/json", exchange.dropped);
  if (content.kind === "withheld") return refuse(call, exchange, content, headers);
  call.trace?.note("whole", content.body);
  const reply = await settleCall(call, exchange, null, (bill) => {
    const body = call.footprint.encode(
      call.client.writeReply(content.body, labelOf(call, exchange.offer), bill),
    );
    return {
      digest: saltedDigest(call.salt, body),
      signed: (receipt) => ({ headers: { ...headers, "x-receipt": receipt }, body }),
    };
  });
  await call.upstream.served?.(exchange);
  return new Response(call.footprint.deliver(reply.body), { headers: reply.headers });
}

/** The error has a receipt, which covers none of its body: each route words that in its own way. */
async function refuse(
  call: Call,
  exchange: Exchange,
  withheld: Withheld,
  headers: Record<string, string>,
): Promise<never> {
  const body = new Uint8Array();
  let refusal = withheld.problem;
  await settleCall(call, exchange, withheld, ({ costPico }) => ({
    digest: saltedDigest(call.salt, body),
    signed(receipt) {
      const signed = { ...headers, "x-receipt": receipt };
      refusal = { ...withheldProblem(withheld, call.id, costPico), headers: signed };
      return { headers: signed, body, refusal };
    },
  }));
  throw new WaybillError(refusal);
}

async function readWhole(
  call: Call,
  exchange: Exchange,
  response: Response,
): Promise<WholeReply | Withheld | Failure> {
  const text = await call.footprint.readReply(response, exchange.signal).catch(() => undefined);
  if (text === undefined) return exchange.interruption();
  if (text === null) return failure("reply_too_large");
  exchange.received(text);
  const reply = exchange.codec.readReply(text, exchange.reading);
  if (reply.kind === "failure") return reply;
  const body = translateReply(crossingOf(call, exchange), reply.body);
  try {
    return { kind: "reply", body: replyGuard(call.request)?.whole(body) ?? body };
  } catch (error) {
    return asWithheld(error);
  }
}
