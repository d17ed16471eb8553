import { fail } from "../../core/errors.ts";
import { refute } from "../../core/proofs/report.ts";
import { quoted } from "../../core/text.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { checkpointText, parseCheckpoint } from "../../core/tlog/checkpoint.ts";
import { formatKey, parseNote, signatureBy } from "../../core/tlog/note.ts";
import { newestCosigned, saveCosignatures } from "../../db/queries/witnesses.ts";
import type { Context } from "../context.ts";
import { readHead } from "./checkpoint.ts";
import { logIdentity } from "./identity.ts";

const CLOCK_SKEW_MS = 10 * MINUTE_MS;

/** Stores the cosignatures of configured witnesses, and ignores other lines. Throws a `ProofError` if it stores none. */
export async function acceptCosignatures(ctx: Context, signed: string, witnesses = ctx.config.LOG_WITNESSES) {
  const note = parseNote(signed);
  const { size } = parseCheckpoint(note.text);
  const found = witnesses.flatMap(({ key }) => {
    const signature = signatureBy(note, key);
    return signature ? { key, line: signature.line, cosignedAt: (signature.time ?? 0) * SECOND_MS } : [];
  });
  if (found.length === 0)
    refute("No witness of this log has cosigned it. The log's operator lists their keys in LOG_WITNESSES.");
  if (found.some(({ cosignedAt }) => cosignedAt === 0 || cosignedAt > Date.now() + CLOCK_SKEW_MS))
    refute("A cosignature's time is zero, or in the future. Check the witness's clock.");

  const [head, identity] = await Promise.all([readHead(ctx, size), logIdentity.get(ctx)]);
  if (note.text !== checkpointText({ ...head, origin: identity.key.name }))
    refute(`That is not this log's checkpoint of size ${size}.`);
  await saveCosignatures(
    ctx.db,
    found.map(({ key, ...row }) => ({ ...row, size, witness: formatKey(key) })),
  );
  return { size, witnesses: found.map(({ key }) => key.name) };
}

/** The size of the newest checkpoint that all the named witnesses have cosigned or, with no names, that any has. */
export async function cosignedSize({ db, config }: Context, names: string[]): Promise<number> {
  const all = config.LOG_WITNESSES.map(({ key }) => key);
  const named = [...new Set(names)].map(
    (name) =>
      all.find((key) => key.name === name) ?? fail("not_found", `This log has no witness ${quoted(name)}.`),
  );
  const size = await newestCosigned(db, (named.length > 0 ? named : all).map(formatKey), named.length);
  const whom = named.length > 0 ? "each of those witnesses" : "a witness";
  return size ?? fail("not_found", `No checkpoint has a recent cosignature from ${whom}.`);
}
