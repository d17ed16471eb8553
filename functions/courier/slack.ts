import * as z from "zod";
import { CourierId } from "../../core/courier/config.ts";
import { heardIn, pressIn } from "../../core/courier/slack/inbound.ts";
import { parseJsonBody } from "../../core/json/parse.ts";
import { nonEmptyString, objectOrEmpty } from "../../core/json/types.ts";
import type { Context } from "../../services/context.ts";
import { takeMessage, takePress } from "../../services/courier/intake.ts";
import { unavailable } from "../../services/courier/objects.ts";
import { botOf } from "../../services/courier/setup.ts";
import { readSigned, SIGNATURE_HEADER, TIMESTAMP_HEADER } from "../../services/courier/slack/signature.ts";
import { toTheEnd } from "../../services/to-the-end.ts";
import { within } from "../../services/within.ts";
import { type HeaderGrant, route } from "../route.ts";

/** Slack waits for three seconds. */
const ACKNOWLEDGE_MS = 2700;

const params = z.object({ connection: CourierId });

const SIGNATURE: HeaderGrant = {
  class: "lookup",
  names: [SIGNATURE_HEADER, TIMESTAMP_HEADER],
  use: "Shows that Slack sent the body, in the last five minutes.",
  kept: "Nothing.",
};

const RETRY_HEADER = "x-slack-retry-num";
const RETRY: HeaderGrant = {
  class: "lookup",
  names: [RETRY_HEADER],
  use: "Shows that an event is late, so that the replies which overtook it are read from Slack.",
  kept: "Nothing.",
};

// These two describe a body, and do not check it: whatever Slack sends that is not understood is passed over.
const Envelope = z.looseObject({
  type: z.string().describe("event_callback or url_verification. Any other is acknowledged and ignored."),
  event: z.looseObject({ type: z.string().describe("message or app_mention.") }).optional(),
  challenge: z.string().optional().describe("Of a url_verification. It is sent back."),
});
const Interaction = z.object({ payload: z.string().describe("Slack's block_actions payload, as JSON.") });

/** Only what has been stored is acknowledged. Work that is late goes on, and Slack's retry then finds it done. */
async function inTime<Reply extends object>(ctx: Context, work: Promise<Reply>): Promise<Reply> {
  return (await within(ACKNOWLEDGE_MS, toTheEnd(ctx, "courier_intake", work))) ?? unavailable();
}

export const events = route({
  method: "post",
  path: "/courier/slack/{connection}/events",
  summary: "Take an event from Slack. One that comes again does nothing.",
  access: "slack",
  params,
  reads: {
    streamedAs: "application/json",
    headers: [SIGNATURE, RETRY],
    body: {
      class: "content",
      use: "A mention, a reply in one of the courier's threads, or an alert is redacted and goes to the channel's agent. A reply that answers the agent's question goes as it was typed. Slack can read all of it.",
      kept: "Its text, sealed in a Thread object until the agent has it. An answer stays sealed there for 25 hours, or 7 days if the agent lacks it, and who gave it is in the audit log. The ids of the message and its channel. An alert's name.",
    },
  },
  body: Envelope,
  reply: z.object({ challenge: z.string().optional() }),
  handle({ ctx, params, headers, body }) {
    const take = async () => {
      const { connection, bytes } = await readSigned(ctx, params.connection, headers, body);
      const envelope = objectOrEmpty(parseJsonBody(bytes));
      if (envelope.type === "url_verification")
        return { challenge: nonEmptyString(envelope.challenge) ?? "" };
      const heard = heardIn(envelope, await botOf(ctx, connection).catch(unavailable));
      if (heard) await takeMessage(ctx, connection.id, heard, RETRY_HEADER in headers);
      return {};
    };
    return inTime(ctx, take());
  },
});

export const interactions = route({
  method: "post",
  path: "/courier/slack/{connection}/interactions",
  summary: "Take a press of one of the courier's buttons from Slack",
  access: "slack",
  params,
  reads: {
    streamedAs: "application/x-www-form-urlencoded",
    headers: [SIGNATURE],
    body: {
      class: "content",
      use: "Stops a turn, answers its agent or rates its answer.",
      kept: "What was chosen or typed, sealed in a Thread object. Who answered or stopped, in the audit log; a vote, in courier_feedback.",
    },
  },
  body: Interaction,
  reply: z.object({}),
  handle({ ctx, params, headers, body }) {
    const take = async () => {
      const { connection, bytes } = await readSigned(ctx, params.connection, headers, body);
      const payload = new URLSearchParams(bytes.toString()).get("payload") ?? "{}";
      const press = pressIn(parseJsonBody(new TextEncoder().encode(payload)));
      if (press) await takePress(ctx, connection.id, press);
      return {};
    };
    return inTime(ctx, take());
  },
});
