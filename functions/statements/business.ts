import * as z from "zod";
import { Business } from "../../core/statements/business.ts";
import { readBusiness, writeBusiness } from "../../db/queries/business.ts";
import { route } from "../route.ts";
import { SavedBusiness } from "./shapes.ts";

const path = "/api/v1/business-details";
const reply = z.object({ data: SavedBusiness });

export const getBusiness = route({
  method: "get",
  path,
  summary: "Read the business details that appear beside statements",
  access: "read_account",
  reply,
  handle: async ({ ctx, caller }) => ({ data: await readBusiness(ctx.db, caller.accountId) }),
});

export const putBusiness = route({
  method: "put",
  path,
  summary: "Replace the business details, or delete them with an empty object",
  access: "manage_account",
  reads: {
    body: {
      class: "setting",
      use: "Sets who the account's statements are made out to.",
      kept: "All of it, in business_details.",
    },
  },
  body: Business,
  reply,
  async handle({ ctx, caller: { accountId, keyHash }, body }) {
    // Only which fields are set: the audit log outlives the details.
    const fields = Object.entries(body).flatMap(([name, text]) => (text ? [name] : []));
    const business = fields.length > 0 ? body : null;
    await writeBusiness(ctx.db, accountId, business, {
      at: Date.now(),
      actor: keyHash,
      action: "business.saved",
      subject: accountId,
      details: { fields },
    });
    return { data: business };
  },
});
