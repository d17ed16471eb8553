import * as z from "zod";
import { Sha256 } from "../../core/tlog/entries.ts";

export const TEXT = "text/plain; charset=utf-8";

export const LogSize = z
  .string()
  .regex(/^\d{1,15}$/, "must be a whole number")
  .transform(Number);

export const HashParam = z.string().toLowerCase().pipe(Sha256);

export const AtSize = z.object({
  size: LogSize.optional().describe("The size of the checkpoint to use. Default: the newest."),
});

/** For a route that gives evidence. */
export const EvidenceQuery = AtSize.extend({
  since: LogSize.optional().describe(
    "The size of a checkpoint that you have, to prove that the log extends it.",
  ),
});

export function textReply(text: string): Response {
  return new Response(text, { headers: { "content-type": TEXT, "cache-control": "no-store" } });
}
