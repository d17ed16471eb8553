import * as z from "zod";

export const Format = z
  .string()
  .toLowerCase()
  .pipe(z.enum(["json", "csv"]))
  .describe("json or csv.");

export function csvReply(text: string, name: string): Response {
  const headers = {
    "content-type": "text/csv; charset=utf-8",
    "content-disposition": `attachment; filename="${name}.csv"`,
    "cache-control": "no-store",
  };
  return new Response(text, { headers });
}
