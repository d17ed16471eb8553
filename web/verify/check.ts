import { Evidence } from "../../core/proofs/formats.ts";
import { ProofError, type Verdict, verdictOf } from "../../core/proofs/report.ts";
import { checkFor, inShape, type SavedFile, sortSaved } from "../../core/proofs/saved.ts";
import { readSavedReply } from "../../core/proofs/saved-reply.ts";
import { publicApi } from "../api/client.ts";
import { gatewayKeys } from "../api/trust.ts";

/** Several times the largest part of a pack, or the largest body of a call. */
const MAX_FILE_MB = 128;

interface Given {
  pasted: string;
  files: File[];
  request?: File;
  response?: File;
  salt: string;
}

/** Throws if what was given cannot be read. Of all of it, only a receipt is sent to the gateway, for its evidence. */
export async function check({ pasted, files, salt, ...bodies }: Given): Promise<Verdict> {
  const reply = bodies.response && readSavedReply(await bytesOf(bodies.response));
  const request = bodies.request && (await bytesOf(bodies.request));
  const saved = await sortSaved([
    ...(pasted ? [pastedFile(pasted)] : []),
    ...files.map((file) => ({ name: file.name, read: () => bytesOf(file) })),
  ]);
  saved.receipt ??= saved.cose ? undefined : reply?.receipt;
  const run = checkFor(saved, { request, response: reply?.body, salt: salt || reply?.salt });
  if (!run) throw new ProofError("There is nothing to check. Paste a receipt, or choose a file.");

  const trust = await gatewayKeys();
  if (saved.receipt) {
    const { data } = await publicApi("POST /api/v1/receipts/verify", { body: { receipt: saved.receipt } });
    if (data.evidence) saved.evidence = inShape(Evidence, data.evidence, "The evidence");
  }
  return verdictOf((report) => run(trust, report));
}

async function bytesOf(file: File): Promise<Uint8Array> {
  if (file.size > MAX_FILE_MB * 1024 * 1024)
    throw new ProofError(`${file.name} is over the limit of ${MAX_FILE_MB} MB.`);
  return new Uint8Array(await file.arrayBuffer());
}

/** A receipt is often copied with its header's name, its comment mark or its quotes, or wrapped by a mail program. */
function pastedFile(text: string): SavedFile {
  const bare = text.replace(/^(x-receipt:|: ?receipt)/i, "").replace(/["\s]/g, "");
  const content = /^[\w-]+\.[\w-]+\.[\w-]+$/.test(bare) ? bare : text;
  return { name: "What you pasted", read: async () => new TextEncoder().encode(content) };
}
