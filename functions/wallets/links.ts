import * as z from "zod";
import { Address } from "../../core/chain/values.ts";
import { reachesTeam } from "../../core/keys/grants.ts";
import { listWallets as readWallets } from "../../db/queries/wallets.ts";
import { checkMayLink, linkWallet, unlinkWallet } from "../../services/wallets/links.ts";
import { linkStatement, newChallenge } from "../../services/wallets/proofs.ts";
import { type AuthorizedKey, route } from "../route.ts";
import { Deleted, pageOf, whole } from "../shapes.ts";
import { Challenge, ProofFields, presentChallenge, presentWallet, Wallet } from "./shapes.ts";

const team_id = z
  .string()
  .max(100)
  .nullable()
  .default(null)
  .describe("To bind the wallet to a team, as its owner.");

const linkerOf = ({ accountId, key }: AuthorizedKey) => ({ accountId, key: key.settings });

export const startLinking = route({
  method: "post",
  path: "/api/v1/wallets/challenge",
  summary: "Get the message by which a wallet agrees to be linked",
  access: "manage_team",
  reads: {
    body: {
      class: "lookup",
      use: "A wallet's address and a team, which are put in the message.",
      kept: "Nothing.",
    },
  },
  body: z.strictObject({ address: Address, team_id }),
  reply: Challenge,
  async handle({ ctx, caller, origin, body }) {
    await checkMayLink(ctx, linkerOf(caller), body.team_id);
    const statement = linkStatement(caller.accountId, body.team_id);
    return presentChallenge(await newChallenge(ctx, body.address, { origin: origin(), statement }));
  },
});

export const link = route({
  method: "post",
  path: "/api/v1/wallets",
  summary: "Link a wallet to the account, or bind it to a team",
  access: "manage_team",
  reads: {
    body: {
      class: "setting",
      use: "A wallet's signature is checked in memory, or on the chain for a contract wallet.",
      kept: "The wallet's address and the team, in wallets and audit. For five minutes, a keyed digest of the nonce, in a Limiter.",
    },
  },
  body: z.strictObject({ ...ProofFields, team_id }),
  reply: z.object({ data: Wallet }),
  status: 201,
  handle: async ({ ctx, caller, origin, body: { team_id: teamId, ...proof } }) => ({
    data: presentWallet(await linkWallet(ctx, linkerOf(caller), { ...proof, teamId, origin: origin() })),
  }),
});

export const listWallets = route({
  method: "get",
  path: "/api/v1/wallets",
  summary: "List the wallets whose money goes to the account",
  access: "read_team",
  reply: pageOf(Wallet),
  async handle({ ctx, caller }) {
    const wallets = await readWallets(ctx.db, caller.accountId);
    return whole(wallets.filter(({ teamId }) => reachesTeam(caller.key.settings, teamId)).map(presentWallet));
  },
});

export const unlink = route({
  method: "delete",
  path: "/api/v1/wallets/{address}",
  summary: "Unlink a wallet, sign its browsers out and disable the keys that it made",
  access: "manage_team",
  params: z.object({ address: Address }),
  reply: Deleted,
  async handle({ ctx, caller, params }) {
    await unlinkWallet(ctx, linkerOf(caller), params.address);
    return { deleted: true as const };
  },
});
