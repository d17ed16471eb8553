import { Buffer } from "node:buffer";
import { fail } from "../../core/errors.ts";
import type { Pack } from "../../core/statements/formats.ts";
import type { Period } from "../../core/statements/period.ts";
import type { Place, Selection } from "../../db/queries/statements.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { Sealer } from "../keyring/sealer.ts";
import type { LogSizes } from "../proofs/evidence.ts";
import { onlyKeyOf, type Reader } from "./snapshot.ts";

/** All that it takes to make a pack's next part. */
export interface Progress extends LogSizes {
  pack: Pack;
  selection: Selection;
  part: number;
  after: Place | null;
}

/** The gateway signs what a cursor says, so it is sealed under a secret that no caller has. */
async function sealerOf(ctx: Context): Promise<Sealer> {
  return new Sealer((await keyring.get(ctx)).macKey, "proof pack cursor v1");
}

function placeOf(reader: Reader, { from, to }: Period): string {
  return [reader.accountId, onlyKeyOf(reader), from, to].join("/");
}

export async function sealCursor(ctx: Context, reader: Reader, progress: Progress): Promise<string> {
  const sealed = (await sealerOf(ctx)).seal(placeOf(reader, progress.pack), JSON.stringify(progress));
  return Buffer.from(sealed).toString("base64url");
}

export async function openCursor(
  ctx: Context,
  reader: Reader,
  period: Period,
  cursor: string,
): Promise<Progress> {
  const sealer = await sealerOf(ctx);
  try {
    return JSON.parse(sealer.open(placeOf(reader, period), Buffer.from(cursor, "base64url")).toString());
  } catch {
    const message =
      "cursor: is not a next_cursor for this key and these days. Send it unchanged with the same from and to, or start again without it.";
    return fail("invalid_request", message, { param: "cursor" });
  }
}
