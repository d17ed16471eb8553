import * as z from "zod";
import { checksummed, Signature } from "../../core/chain/values.ts";
import { isoTime } from "../../core/time.ts";
import type { WalletRow } from "../../db/queries/wallets.ts";
import { WALLET_ROLES } from "../../db/schema/wallets.ts";
import type { newChallenge } from "../../services/wallets/proofs.ts";

export const ProofFields = {
  message: z.string().max(4000).describe("The challenge's, or one in the form of EIP-4361 with its nonce."),
  signature: Signature.describe("By personal_sign, or a contract wallet's (EIP-1271, EIP-6492)."),
};

export const Challenge = z.object({
  data: z.object({ message: z.string(), nonce: z.string(), expires_at: z.iso.datetime() }),
});

export function presentChallenge({ expiresAt, ...challenge }: Awaited<ReturnType<typeof newChallenge>>) {
  return { data: { ...challenge, expires_at: isoTime(expiresAt) } };
}

export const Wallet = z.object({
  address: z.string(),
  role: z.enum(WALLET_ROLES).describe("The account's own, linked to pay in, or a team's."),
  team_id: z.string().nullable(),
  created_at: z.iso.datetime(),
});

export function presentWallet({ wallet, role, teamId, createdAt }: WalletRow): z.input<typeof Wallet> {
  return { address: checksummed(wallet), role, team_id: teamId, created_at: isoTime(createdAt) };
}
