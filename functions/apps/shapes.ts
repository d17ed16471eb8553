import * as z from "zod";

export const AppName = z.object({
  id: z.string(),
  site: z.string().nullable().describe("The host name in HTTP-Referer."),
  title: z.string().nullable().describe("From X-Title."),
});
