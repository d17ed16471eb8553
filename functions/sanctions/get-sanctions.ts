import * as z from "zod";
import { dayOf, isoTime } from "../../core/time.ts";
import { readList } from "../../db/queries/sanctions.ts";
import { screensWallets } from "../../services/sanctions/refresh.ts";
import { route } from "../route.ts";

const List = z.object({
  published_on: z.iso.date(),
  sha256: z.string().describe("Of the file."),
  wallets: z.int().describe("How many EVM wallets it has."),
  ignored: z.int().describe("How many addresses of other kinds."),
  refreshed_at: z.iso.datetime(),
});

export const getSanctions = route({
  method: "get",
  path: "/admin/sanctions",
  summary: "Which copy of OFAC's list payouts are screened against",
  access: "operator",
  reply: z.object({
    data: z.object({
      screening: z.boolean().describe("False without a chain, or with SANCTIONS_URL=off."),
      list: List.nullable().describe("While there is screening and no list, payouts wait."),
    }),
  }),
  async handle({ ctx }) {
    const row = await readList(ctx.db);
    const list = row && {
      published_on: dayOf(row.publishedAt),
      sha256: row.sha256,
      wallets: row.wallets,
      ignored: row.ignored,
      refreshed_at: isoTime(row.refreshedAt),
    };
    return { data: { screening: screensWallets(ctx.config), list } };
  },
});
