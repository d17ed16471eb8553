import * as z from "zod";
import { Sha256 } from "../tlog/entries.ts";

// docs/proofs.md specifies these.

const Count = z.int().nonnegative();
const Hashes = z.array(Sha256).max(128);

/** The way from a leaf up to the root of its tree. */
export const Path = z.object({ leaf_index: Count, tree_size: Count, root: Sha256, hashes: Hashes });
export type Path = z.infer<typeof Path>;

/** An entry of the log, and the way from it up to a checkpoint's root. */
export const Logged = z.object({
  index: Count,
  entry: z.string().describe("The entry's JSON. These bytes are the log's leaf."),
  hashes: Hashes,
});
export type Logged = z.infer<typeof Logged>;

const Consistency = z
  .object({ from: Count, hashes: Hashes })
  .optional()
  .describe("From an earlier size of the log, if that was asked for.");

export const LogProof = Logged.extend({
  checkpoint: z.string().describe("A signed note."),
  consistency: Consistency,
});
export type LogProof = z.infer<typeof LogProof>;

export const ReceiptProof = Path.extend({ log: LogProof });
export type ReceiptProof = z.infer<typeof ReceiptProof>;

export const KeySet = z.object({
  keys: z.array(
    z.object({
      kty: z.string(),
      crv: z.string(),
      x: z.string().regex(/^[\w-]{42}[AEIMQUYcgkosw048]$/, "must be an Ed25519 key"),
      kid: z.string(),
    }),
  ),
});
export type KeySet = z.infer<typeof KeySet>;

/** All that it takes to check some receipts offline. Nothing in it need be trusted. */
export const Evidence = z.object({
  keys: KeySet,
  log_key: z.string(),
  checkpoint: z.string(),
  consistency: Consistency,
  entries: z.array(Logged).describe("Those of the keys, anchors and price lists that the receipts rest on."),
  anchors: z.record(z.string(), Path).describe("By receipt id. One that is not anchored yet has none."),
  prices: z.array(Path.extend({ leaf: z.string() })),
});
export type Evidence = z.infer<typeof Evidence>;

/** The `format` of a receipt that is saved with its evidence. */
export const RECEIPT_FILE = "waybill-receipt" as const;

/** What the reader knows from outside the evidence. */
export interface Trust {
  /** The gateway's `/.well-known/jwks.json`. */
  keys?: KeySet;
  /** Its `/tlog/key`. */
  logKey?: string;
  /** The keys of witnesses, each of which must have cosigned the checkpoint. */
  witnesses?: string[];
  /** A checkpoint seen earlier, which the log must still contain. */
  checkpoint?: string;
}
