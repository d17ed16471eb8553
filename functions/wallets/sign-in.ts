import * as z from "zod";
import { Address } from "../../core/chain/values.ts";
import { newChallenge, SIGN_IN } from "../../services/wallets/proofs.ts";
import { signInWallet } from "../../services/wallets/sign-in.ts";
import { route } from "../route.ts";
import { ADDRESS, limited, SignedInReply, USER_AGENT } from "../teams/signing-in.ts";
import { Challenge, ProofFields, presentChallenge } from "./shapes.ts";

export const startSigningIn = route({
  method: "post",
  path: "/api/v1/wallets/sign-in/challenge",
  summary: "Get a Sign-In with Ethereum message",
  access: "public",
  reads: {
    body: { class: "lookup", use: "A wallet's address, which is put in the message.", kept: "Nothing." },
  },
  body: z.strictObject({ address: Address }),
  reply: Challenge,
  handle: async ({ ctx, origin, body }) =>
    presentChallenge(await newChallenge(ctx, body.address, { origin: origin(), statement: SIGN_IN })),
});

export const signIn = route({
  method: "post",
  path: "/api/v1/wallets/sign-in",
  summary: "Sign in with a wallet, to its own account or to the team that it is bound to",
  access: "public",
  reads: {
    body: {
      class: "setting",
      use: "A wallet's signature is checked in memory, or on the chain for a contract wallet.",
      kept: "The wallet's address, in wallets, api_keys and audit. For five minutes, a keyed digest of the nonce, in a Limiter.",
    },
    address: ADDRESS,
    headers: [USER_AGENT],
  },
  body: z.strictObject(ProofFields),
  reply: SignedInReply,
  status: 201,
  handle: ({ ctx, origin, address, headers, body }) =>
    limited(ctx, address(), () =>
      signInWallet(ctx, { origin: origin(), userAgent: headers["user-agent"] }, body),
    ),
});
