import * as z from "zod";

// What a gateway tells its operator's commands about itself.

export const Setup = z.object({
  now: z.iso.datetime(),
  on_cloudflare: z.boolean(),
  secret_id: z.string().describe("The id that values sealed under APP_SECRET carry. It is not secret."),
  previous_secret_id: z.string().nullable(),
  migrations: z.object({
    known: z.int(),
    applied: z.int().nullable().describe("Null if the database does not answer."),
  }),
  stored: z
    .object({
      sealed: z.record(z.string(), z.int()).describe("How many values are sealed under each secret's id."),
      since: z.iso.datetime().nullable().describe("When the database was first used, or last restored."),
      holds_payouts: z.boolean().describe("Whether there is a chain, and a restore that is not released."),
    })
    .nullable()
    .describe("Null unless the database answers and is migrated."),
});
export type Setup = z.infer<typeof Setup>;

export const Echo = z.object({
  status: z.int().nullable().describe("Null if the server did not answer in time, or at too great a length."),
  shows_headers: z.boolean().describe("Whether its reply has a value that was sent only in a header."),
  shows_address: z
    .boolean()
    .nullable()
    .describe("Whether its reply has the caller's address. Null if the gateway was given none."),
});
export type Echo = z.infer<typeof Echo>;

export const MAX_OBJECTS_ASKED = 20;
