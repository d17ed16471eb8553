import * as z from "zod";
import { LEG_ROLES } from "../calls/generation.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../json/types.ts";
import { formatUsd, type Pico, usdNumber } from "../money/pico.ts";

/** One of the calls that a request was made of, as its caller is told of it. */
export const Leg = z.object({
  role: z.enum(LEG_ROLES),
  billing: z
    .enum(["charged", "not_charged", "unconfirmed"])
    .describe("An unconfirmed leg was charged only if GET /api/v1/receipts/{id} finds a receipt."),
  id: z.string().nullable().describe("The call's id. Null if it left no record."),
  model: z.string().nullable(),
  provider: z.string().nullable(),
  cost_pico: z.string().describe("What it was charged, exactly, in 1e-12 USD."),
  receipt: z.string().nullable(),
  salt: z.string().nullable().describe("What X-Receipt-Salt would be."),
  request: z.string().optional().describe("The text whose UTF-8 bytes the receipt covers as the request."),
  response: z.string().optional().describe("And as the reply."),
  dropped: z.string().optional().describe("What X-Waybill-Dropped would be."),
  error: z.object({ type: z.string(), message: z.string() }).optional(),
});
export type Leg = z.infer<typeof Leg>;

export const Bill = z.object({
  cost: z.number().describe("USD, for all the legs."),
  cost_pico: z.string().describe("The same amount, exactly, in 1e-12 USD."),
  legs: z.array(Leg),
});

function totalOf(legs: Leg[]): Pico {
  return legs.reduce((sum, { cost_pico }) => sum + BigInt(cost_pico), 0n);
}

export function billOf(legs: Leg[]): z.infer<typeof Bill> {
  const totalPico = totalOf(legs);
  return { cost: usdNumber(totalPico), cost_pico: String(totalPico), legs };
}

/** For an error's message. Undefined if nothing was charged, or may have been. */
export function billInWords(legs: Leg[]): string | undefined {
  const named = (billing: Leg["billing"]) =>
    legs.flatMap((leg) => (leg.billing === billing ? `${leg.role} ${leg.id}` : [])).join(", ");
  const [charged, unconfirmed] = [named("charged"), named("unconfirmed")];
  const sentences = [
    charged && `$${formatUsd(totalOf(legs))} was charged, for ${charged}.`,
    unconfirmed && `GET /api/v1/receipts/:id finds a receipt only if these were charged: ${unconfirmed}.`,
  ].filter(Boolean);
  if (sentences.length === 0) return undefined;
  return `${sentences.join(" ")} No other leg was charged. metadata.legs has each leg.`;
}

export interface Answer {
  text: string;
  finishReason: string | null;
  message: JsonObject;
}

/** The first choice of a chat completion. */
export function answerIn(reply: JsonObject): Answer {
  const [choice = {}] = objectsIn(reply.choices);
  const message = objectOrEmpty(choice.message);
  const finishReason = typeof choice.finish_reason === "string" ? choice.finish_reason : null;
  return { text: textOf(message.content), finishReason, message };
}

export function textOf(content: unknown): string {
  if (typeof content === "string") return content;
  return objectsIn(content)
    .flatMap(({ type, text }) => (type === "text" && typeof text === "string" ? text : []))
    .join("\n");
}
