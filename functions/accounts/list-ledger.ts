import * as z from "zod";
import { isoTime } from "../../core/time.ts";
import { listMovements } from "../../db/queries/ledger.ts";
import { LEDGER_KINDS } from "../../db/schema/accounts.ts";
import { shipJournal } from "../../services/accounts/client.ts";
import { route } from "../route.ts";
import { Paging, pageOf } from "../shapes.ts";

const Movement = z.object({
  seq: z.int().describe("Its place among the account's changes. The numbers rise, with gaps."),
  created_at: z.iso.datetime(),
  kind: z.enum(LEDGER_KINDS),
  amount_pico: z
    .string()
    .describe("In 1e-12 USD, and negative for money that left. They add up to the balance."),
  reference: z
    .string()
    .nullable()
    .describe(
      "The operator's, for a credit or an adjustment; or the id of a deposit, payment, refund or withdrawal.",
    ),
  generation_id: z.string().nullable(),
  key_hash: z.string().nullable(),
});

export const listLedger = route({
  method: "get",
  path: "/api/v1/ledger",
  summary: "List every movement of the account's balance, oldest first",
  access: "read_account",
  query: Paging.extend({
    cursor: z
      .string()
      .regex(/^(-?\d{1,15})?$/, "must be a next_cursor from an earlier page")
      .default(""),
  }),
  reply: pageOf(Movement),
  async handle({ ctx, caller: { accountId }, query: { cursor, limit } }) {
    await shipJournal(ctx, accountId);
    const rows = await listMovements(ctx.db, accountId, cursor ? Number(cursor) : null, limit + 1);
    const data = rows.slice(0, limit).map((row) => ({
      seq: row.seq,
      created_at: isoTime(row.createdAt),
      kind: row.kind,
      amount_pico: row.amountPico.toString(),
      reference: row.reference ?? row.postingId,
      generation_id: row.generationId,
      key_hash: row.keyHash,
    }));
    return { data, next_cursor: rows.length > limit ? String(data.at(-1)?.seq) : null };
  },
});
