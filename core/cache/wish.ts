import * as z from "zod";
import { invalidField } from "../json/validate.ts";
import { quoted } from "../text.ts";

/** What a request asks of the cache. Strict, since a misspelt ttl would keep a reply for longer. */
export const CacheWish = z.strictObject({
  mode: z.enum(["exact", "semantic"]),
  ttl: z
    .int()
    .positive()
    .nullish()
    .describe("Seconds to keep the reply, and the greatest age of one to accept. At most the gateway's own."),
});
export type CacheWish = z.output<typeof CacheWish>;

/** The same from X-Waybill-Cache and X-Waybill-Cache-Ttl. */
export function wishInHeaders(mode: string | undefined, ttl: string | undefined): CacheWish | undefined {
  if (mode === undefined && ttl === undefined) return undefined;
  if (mode === undefined) invalidField("X-Waybill-Cache-Ttl", "needs X-Waybill-Cache beside it");
  const known = CacheWish.shape.mode.safeParse(mode.toLowerCase()).data;
  if (!known) invalidField("X-Waybill-Cache", `expected "exact" or "semantic", not ${quoted(mode)}`);
  if (ttl === undefined) return { mode: known };
  if (!/^\d+$/.test(ttl) || Number(ttl) === 0)
    invalidField("X-Waybill-Cache-Ttl", `expected a whole number of seconds above 0, not ${quoted(ttl)}`);
  return { mode: known, ttl: Number(ttl) };
}
