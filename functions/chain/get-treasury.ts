import * as z from "zod";
import { shouldHold, TREASURY_LINES } from "../../core/chain/treasury.ts";
import { checksummed } from "../../core/chain/values.ts";
import { fail } from "../../core/errors.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { isoTime } from "../../core/time.ts";
import { readTreasury } from "../../db/queries/treasury.ts";
import { openChain } from "../../services/chain/chain.ts";
import { signingWallets } from "../../services/chain/senders.ts";
import { route } from "../route.ts";

const Treasury = z.object({
  block: z.int().describe("The newest that has been read. The amounts are as of then."),
  checked_at: z.iso.datetime().nullable(),
  holds_usd: z.string().nullable().describe("The token's own word. Null while the indexer is catching up."),
  should_hold_usd: z.string().describe("The sum of the lines."),
  lines: z.array(z.object({ name: z.string(), meaning: z.string(), amount_usd: z.string() })),
  signers: z.array(
    z.object({
      role: z.enum(["treasury", "relay"]),
      wallet: z.string(),
      gas_wei: z.string().describe("What it has left to pay for gas."),
      waiting_since: z.iso.datetime().nullable().describe("Its oldest transaction that is not final."),
    }),
  ),
});

export const getTreasury = route({
  method: "get",
  path: "/admin/treasury",
  summary: "What the treasury holds, beside what the ledger says that it should",
  access: "operator",
  reply: z.object({ data: Treasury }),
  async handle({ ctx }) {
    const chain = await openChain(ctx);
    const [books, signers] = await Promise.all([
      readTreasury(ctx.db, chain.scope),
      signingWallets(ctx, chain),
    ]);
    if (!books) fail("not_found", "The chain has not been read yet.");
    const lines = Object.entries(TREASURY_LINES) as [keyof typeof TREASURY_LINES, string][];
    const data = {
      block: books.block,
      checked_at: isoTime(books.checkedAt || null),
      holds_usd: books.heldPico === null ? null : formatUsd(books.heldPico),
      should_hold_usd: formatUsd(shouldHold(books)),
      lines: lines.map(([name, meaning]) => ({ name, meaning, amount_usd: formatUsd(books.lines[name]) })),
      signers: signers.map(({ role, wallet, coinsWei, waitingSince }) => ({
        role,
        wallet: checksummed(wallet),
        gas_wei: String(coinsWei),
        waiting_since: isoTime(waitingSince),
      })),
    };
    return { data };
  },
});
