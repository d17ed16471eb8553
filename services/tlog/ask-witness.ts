import type { Head } from "../../core/tlog/merkle.ts";
import { formatKey } from "../../core/tlog/note.ts";
import type { Witness } from "../../core/tlog/witnesses.ts";
import { newestCosigned } from "../../db/queries/witnesses.ts";
import type { Context } from "../context.ts";
import { ownSignature } from "./checkpoint.ts";
import { acceptCosignatures } from "./cosignatures.ts";
import { exchange, Refused } from "./exchange.ts";
import { proveConsistency } from "./proofs.ts";

/** `add-checkpoint` of c2sp.org/tlog-witness. False if there was nothing to ask. */
export async function askWitness(ctx: Context, witness: Witness, head: Head): Promise<boolean> {
  const known = (await newestCosigned(ctx.db, [formatKey(witness.key)])) ?? 0;
  if (known >= head.size) return false;
  const { text, line } = await ownSignature(ctx, head);
  const addFrom = async (old: number) => {
    const proof = (await proveConsistency(ctx, old, head)).map((hash) => Uint8Array.fromHex(hash).toBase64());
    const body = [`old ${old}`, ...proof, "", text, line].join("\n");
    return exchange(ctx, { url: `${witness.url}/add-checkpoint`, headers: {}, body });
  };

  let reply = await addFrom(known);
  // The witness says which size it last cosigned. One beyond ours has seen entries that this log has lost.
  const isOtherSize = reply.status === 409 && /^\d{1,15}\n$/.test(reply.text);
  if (isOtherSize && Number(reply.text) <= head.size) reply = await addFrom(Number(reply.text));
  if (reply.status !== 200) throw new Refused(reply.status);
  await acceptCosignatures(ctx, `${text}\n${line}${reply.text}`, [witness]);
  return true;
}
