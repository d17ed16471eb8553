import * as z from "zod";
import { PicoText } from "../money/amounts.ts";
import { Epoch } from "./directory.ts";
import { MAX_TOKENS_A_BODY } from "./limits.ts";

// The bodies of the JSON routes. Each reply is inside `data`.

export const TOKEN_PATHS = {
  request: "/api/v1/tokens/request",
  buy: "/api/v1/tokens",
  exchange: "/api/v1/tokens/exchange",
  status: "/api/v1/tokens/status",
} as const;

const list = (of: string) => z.array(z.string().max(500)).min(1).max(MAX_TOKENS_A_BODY).describe(of);
const Tokens = list("Tokens of RFC 9577, in base64url.");

export const PurchaseRequest = z.strictObject({
  epoch: Epoch,
  requests: list("TokenRequests of RFC 9578, in base64url, for keys of that epoch."),
});
export type PurchaseRequest = z.infer<typeof PurchaseRequest>;

export const Signed = z.object({
  signatures: z.array(z.string()).describe("A blind signature for each request, in their order."),
});
export type Signed = z.infer<typeof Signed>;

export const Purchased = Signed.extend({
  value_pico: PicoText,
  charged_pico: PicoText.describe("Less than the value if some of the requests were paid for before."),
});
export type Purchased = z.infer<typeof Purchased>;

export const ExchangeRequest = PurchaseRequest.extend({ tokens: Tokens });
export type ExchangeRequest = z.infer<typeof ExchangeRequest>;

export const StatusRequest = z.strictObject({ tokens: Tokens });

export const TokenState = z.enum(["unspent", "in_use", "spent", "expired"]);
export type TokenState = z.infer<typeof TokenState>;

export const Status = z.object({
  states: z.array(TokenState).describe("One for each token, in their order."),
  spend: z
    .object({
      change: z
        .array(z.string().nullable())
        .describe("For each request that was sent, its signature if any."),
      receipt: z.string().nullable().describe("Null for an exchange, or if the receipt is no longer kept."),
    })
    .nullable()
    .describe("Null unless exactly these tokens were spent together."),
});
export type Status = z.infer<typeof Status>;
