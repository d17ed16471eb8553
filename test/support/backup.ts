import { createReadStream } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { decrypterFor, encrypterFor, makeIdentity } from "../../cli/backup/age-keys.ts";
import { writeArchive } from "../../cli/backup/archive.ts";
import { scratchDir } from "./database.ts";

/** A new identity, with a folder for the archives that it opens. */
export async function newVault(dir = scratchDir()) {
  const identity = join(dir, "identity.txt");
  const recipient = await makeIdentity(identity);
  let serial = 0;
  const newFile = () => join(dir, `backup-${++serial}.age`);
  return {
    identity,
    recipient,
    newFile,
    async textOf(file) {
      const opened = await (await decrypterFor(identity)).decrypt(await buffer(createReadStream(file)));
      return gunzipSync(opened).toString();
    },
    /** A well-encrypted archive of any text. */
    async holding(text) {
      const file = newFile();
      await writeArchive(file, await encrypterFor([recipient]), Readable.from([text]));
      return file;
    },
  };
}

/** A command's failure: exit 1, and one line that has these words. */
export const refusal = (words) => ({ code: 1, stderr: [expect.stringContaining(words)] });
