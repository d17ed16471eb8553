import * as z from "zod";
import { keyRoom } from "../../core/account/caps.ts";
import { bars } from "../../core/agents/patterns.ts";
import { SELF } from "../../core/agents/reach.ts";
import { allows } from "../../core/keys/permissions.ts";
import { allowsModel } from "../../core/keys/settings.ts";
import { usdNumber } from "../../core/money/pico.ts";
import { askAccount, decideAt } from "../../services/accounts/client.ts";
import { visibleAgent } from "../../services/agents/rulebooks.ts";
import { catalogue } from "../../services/catalogue/catalogue.ts";
import { verifyHere } from "../../services/proofs/verify.ts";
import { Agent, presentAgent } from "../agents/shapes.ts";
import { presentSharedModel } from "../catalogue/anthropic-models.ts";
import { Checked, ToVerify } from "../receipts/verify-receipt.ts";
import { usdOrNull } from "../shapes.ts";
import { tool } from "./tool.ts";

export const listModels = tool({
  name: "list_models",
  description: "Lists the models that this key and its rulebook allow, with their prices.",
  effect: "none",
  input: z.strictObject({
    search: z.string().max(200).default("").describe("A part of the id."),
    limit: z.int().min(1).max(500).default(50),
  }),
  output: z.object({
    models: z.array(
      z.object({
        id: z.string(),
        context_length: z.int(),
        max_output_tokens: z.int(),
        usd_per_token: z.object({ prompt: z.string(), completion: z.string() }),
      }),
    ),
    total: z.int().describe("How many match, whatever the limit."),
  }),
  async run({ search, limit }, { ctx, caller }) {
    const [{ offers }, { rules }] = await Promise.all([
      catalogue.recent(ctx),
      visibleAgent(ctx, caller, SELF),
    ]);
    const ids = [...offers.keys()]
      .filter((id) => id.toLowerCase().includes(search.toLowerCase()))
      .filter((id) => allowsModel(caller.key.settings, id) && !bars(rules?.rulebook.models ?? {}, id))
      .sort();
    const models = ids.slice(0, limit).map((id) => {
      const { context_length, max_tokens, pricing } = presentSharedModel(offers.get(id) ?? []);
      const { prompt, completion } = pricing;
      return { id, context_length, max_output_tokens: max_tokens, usd_per_token: { prompt, completion } };
    });
    return { models, total: ids.length };
  },
});

export const getBalance = tool({
  name: "get_balance",
  description:
    "Says what this key has spent, and what is left under each bound that it may know of. Null is no such bound.",
  effect: "none",
  input: z.strictObject({}),
  output: z.object({
    balance_usd: z.number().nullable().describe("The account's. Null for a key that may not read it."),
    key_spent_usd: z.number(),
    key_remaining_usd: z.number().nullable(),
    session_remaining_usd: z.number().nullable(),
    rolling: Agent.shape.spend,
  }),
  async run(_args, { ctx, caller }) {
    const { accountId, keyHash, key } = caller;
    const [totals, session, agent] = await Promise.all([
      allows(key.settings, "read_account") ? askAccount(ctx, accountId, (account) => account.totals()) : null,
      key.settings.parent ? decideAt(ctx, accountId, "readSession", SELF, keyHash) : null,
      visibleAgent(ctx, caller, SELF),
    ]);
    const now = Date.now();
    return {
      balance_usd: totals && usdNumber(totals.balancePico),
      key_spent_usd: usdNumber(key.spend.totalPico),
      key_remaining_usd: usdOrNull(keyRoom(key, now)),
      session_remaining_usd: session && usdOrNull(keyRoom(session, now)),
      rolling: presentAgent(agent).spend,
    };
  },
});

export const verifyReceipt = tool({
  name: "verify_receipt",
  description:
    "Checks a receipt's signature and its place in this gateway's log. With salt, request and response it checks the text too.",
  effect: "none",
  input: ToVerify,
  output: Checked.pick({ valid: true, steps: true, claims: true }),
  async run(args, { ctx }) {
    const { valid, steps, claims } = await verifyHere(ctx, args);
    return { valid, steps, claims };
  },
});
