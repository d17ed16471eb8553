import { p256 } from "@noble/curves/nist.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { base64, hex } from "@scure/base";
import * as z from "zod";
import { canonicalJson } from "../json/canonical.ts";
import { refute } from "../proofs/report.ts";
import { sha256Hex } from "../sha256.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import { Sha256 } from "./entries.ts";
import { isIncluded, leafHash } from "./merkle.ts";
import { decodeBase64, parseNote } from "./note.ts";

// Rekor's API v1. The entry is a `rekord`, since a `hashedrekord` takes Ed25519 only in its prehashed form.

/** What precedes an Ed25519 key in its SubjectPublicKeyInfo (RFC 8410). */
const ED25519_PREFIX = hex.decode("302a300506032b6570032100");
const [P256_POINT_BYTES, KEY_HINT_BYTES] = [65, 4];

const utf8 = new TextEncoder();

export const RekorEntry = z.object({
  body: z.string(),
  integratedTime: z.int(),
  logID: Sha256,
  logIndex: z.int(),
  verification: z.object({
    signedEntryTimestamp: z.string(),
    inclusionProof: z.object({
      checkpoint: z.string(),
      hashes: z.array(Sha256).max(64),
      logIndex: z.int(),
      rootHash: Sha256,
      treeSize: z.int(),
    }),
  }),
});
export type RekorEntry = z.infer<typeof RekorEntry>;

const RekorReply = z.record(z.string().regex(/^([0-9a-f]{16})?[0-9a-f]{64}$/), RekorEntry);

/** A checkpoint's text, and the log's own signature of it. */
interface Signed {
  text: Uint8Array;
  signature: Uint8Array;
  publicKey: Uint8Array;
}

function rekord({ signature, publicKey }: Signed, data: object): string {
  const der = base64.encode(concatBytes(ED25519_PREFIX, publicKey));
  const content = base64.encode(
    utf8.encode(`-----BEGIN PUBLIC KEY-----\n${der}\n-----END PUBLIC KEY-----\n`),
  );
  const spec = {
    data,
    signature: { format: "x509", content: base64.encode(signature), publicKey: { content } },
  };
  return canonicalJson({ apiVersion: "0.0.1", kind: "rekord", spec });
}

export function proposedEntry(signed: Signed): string {
  return rekord(signed, { content: base64.encode(signed.text) });
}

/** Rekor's reply, once it has proved to be about this checkpoint. `rekorKey` is a P-256 SubjectPublicKeyInfo. */
export function openRekorReply(reply: unknown, signed: Signed, rekorKey: Uint8Array) {
  const [uuid, entry] =
    Object.entries(RekorReply.safeParse(reply).data ?? {})[0] ?? refute("Rekor's reply is malformed.");
  const { verification, ...stamped } = entry;
  const isByRekor = (signature: Uint8Array | null, text: string) =>
    signature !== null &&
    p256.verify(signature, utf8.encode(text), rekorKey.subarray(-P256_POINT_BYTES), {
      format: "der",
      lowS: false,
    });

  // Rekor keeps the text's hash in place of the text.
  const body = rekord(signed, { hash: { algorithm: "sha256", value: sha256Hex(signed.text) } });
  const leaf = leafHash(body);
  if (entry.body !== base64.encode(utf8.encode(body)) || !uuid.endsWith(hex.encode(leaf)))
    refute("Rekor's entry is not of this checkpoint.");
  if (!isByRekor(decodeBase64(verification.signedEntryTimestamp), canonicalJson(stamped)))
    refute("Rekor's timestamp is not signed by the pinned key.");

  const { checkpoint, hashes, logIndex, rootHash, treeSize } = verification.inclusionProof;
  const { text, signatures } = parseNote(checkpoint);
  if (!signatures.some(({ bytes }) => isByRekor(bytes.subarray(KEY_HINT_BYTES), text)))
    refute("Rekor's checkpoint is not signed by the pinned key.");
  const head = parseCheckpoint(text);
  const path = hashes.map((hash) => hex.decode(hash));
  if (head.size !== treeSize || hex.encode(head.root) !== rootHash || !isIncluded(leaf, logIndex, path, head))
    refute("Rekor's inclusion proof does not lead to its checkpoint.");
  return { uuid, entry };
}
