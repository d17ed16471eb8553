import * as z from "zod";
import { keyring } from "../../services/keyring/keyring.ts";
import { route } from "../route.ts";

const Jwk = z.object({
  kty: z.string(),
  crv: z.string(),
  x: z.string(),
  kid: z.string(),
  alg: z.string(),
  use: z.string(),
});

export const jwks = route({
  method: "get",
  path: "/.well-known/jwks.json",
  summary: "List the keys that sign receipts",
  access: "public",
  reply: z.object({ keys: z.array(Jwk) }),
  handle: async ({ ctx }) => ({ keys: (await keyring.get(ctx)).publicKeys }),
});
