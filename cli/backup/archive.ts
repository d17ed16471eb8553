import { type FileHandle, open, rm } from "node:fs/promises";
import { pipeline, type Transform } from "node:stream";
import { createGunzip, createGzip } from "node:zlib";
import type { Decrypter, Encrypter } from "age-encryption";
import { parseObject } from "../../core/json/types.ts";
import { renameDurably } from "../files/durable.ts";
import { reasonOf, UserError } from "../user-error.ts";
import { End, FORMAT, Header, Heading, PAGE_CHARS, type Part, Versioned } from "./format.ts";

const AGE_INTRO = "age-encryption.org/v1\n";
/** Far above the widest row, which is a preset or a schedule's reply. */
const MAX_LINE_CHARS = 64_000_000;

export type Text = AsyncIterable<string | Uint8Array>;

/** The file has its name only once it is whole and on disk. Gives its size. */
export async function writeArchive(file: string, encrypter: Encrypter, text: Text): Promise<number> {
  const draft = `${file}.partial`;
  const handle = await open(draft, "w", 0o600).catch((error) => {
    throw new UserError(`cannot write ${file}: ${reasonOf(error)}`);
  });
  const gzip = createGzip();
  try {
    for await (const chunk of await encrypter.encrypt(webStreamOf(through(text, gzip))))
      await handle.writeFile(chunk);
    await handle.sync();
    const { size } = await handle.stat();
    await handle.close();
    renameDurably(draft, file);
    return size;
  } catch (error) {
    gzip.destroy();
    await handle.close();
    await rm(draft, { force: true });
    throw error instanceof UserError ? error : new UserError(`no backup was made: ${reasonOf(error)}`);
  }
}

/** Only the end shows that an archive is whole, so nothing may be kept of one before it. */
export async function* readArchive(file: string, decrypter: Decrypter): AsyncIterable<Part> {
  const handle = await openAgeFile(file);
  const bytes = handle.createReadStream({ start: 0 });
  try {
    yield* partsOf(linesOf(through(await decrypter.decrypt(webStreamOf(bytes)), createGunzip())), file);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const reason = reasonOf(error);
    if (reason.startsWith("no identity matched"))
      throw new UserError(`that identity does not open ${file}, which was encrypted to another.`);
    if (reason === "incorrect header check") throw notOurs(file);
    throw new UserError(`${file} is cut short or damaged (${reason}). Use another copy.`);
  } finally {
    bytes.destroy();
  }
}

export async function readHeader(file: string, decrypter: Decrypter): Promise<Header> {
  for await (const part of readArchive(file, decrypter)) if (part.kind === "header") return part.header;
  throw notOurs(file);
}

/** Reads an archive to its end, and gives the number of its rows. */
export async function checkArchive(file: string, decrypter: Decrypter): Promise<number> {
  let rows = 0;
  for await (const part of readArchive(file, decrypter)) if (part.kind === "rows") rows += part.rows.length;
  return rows;
}

const notOurs = (file: string) => new UserError(`${file} is not a backup that \`waybill backup\` wrote.`);

async function openAgeFile(file: string): Promise<FileHandle> {
  const unreadable = (error: unknown): never => {
    throw new UserError(`cannot read ${file}: ${reasonOf(error)}`);
  };
  const handle = await open(file).catch(unreadable);
  try {
    const { buffer } = await handle
      .read(Buffer.alloc(AGE_INTRO.length), 0, AGE_INTRO.length, 0)
      .catch(unreadable);
    if (buffer.toString() !== AGE_INTRO) throw notOurs(file);
    return handle;
  } catch (error) {
    await handle.close();
    throw error;
  }
}

async function* partsOf(lines: AsyncIterable<string[]>, file: string): AsyncIterable<Part> {
  let [header, heading, end]: [Header?, Heading?, End?] = [];
  let [rows, chars, count]: [string[], number, number] = [[], 0, 0];
  for await (const some of lines) {
    for (const line of some) {
      if (end) throw new Error("it goes on after its end");
      if (!header) {
        header = headerIn(line, file);
        yield { kind: "header", header };
        continue;
      }
      const isRow = line.startsWith("[");
      if (isRow) {
        rows.push(line);
        chars += line.length;
        count++;
      }
      if (heading && rows.length > 0 && (!isRow || chars >= PAGE_CHARS)) {
        yield { kind: "rows", heading, rows };
        [rows, chars] = [[], 0];
      }
      if (isRow && heading) continue;
      heading = Heading.safeParse(parseObject(line)).data;
      end = End.safeParse(parseObject(line)).data;
      if (!heading && !end) throw new Error("a line is neither a row nor a table's heading");
    }
  }
  if (end?.rows !== count) throw new Error(end ? "rows are missing" : "it has no end");
  yield { kind: "end", end };
}

function headerIn(line: string, file: string): Header {
  const json = parseObject(line);
  if ((Versioned.safeParse(json).data?.waybill_backup ?? 0) > FORMAT)
    throw new UserError(`${file} is in the format of a later release. Restore it with that one.`);
  const { data } = Header.safeParse(json);
  if (!data) throw notOurs(file);
  return data;
}

/** Not `readline`, which also ends a line at characters that a JSON string may hold. */
async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string[]> {
  const utf8 = new TextDecoder("utf-8", { fatal: true });
  let begun = "";
  for await (const chunk of chunks) {
    const lines = utf8.decode(chunk, { stream: true }).split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? "";
    if (begun.length > MAX_LINE_CHARS) throw new Error("a line is too long");
    yield lines;
  }
}

/** A failure of the source is thrown to whoever reads the result. */
function through(source: Text, transform: Transform): AsyncIterable<Uint8Array> {
  return pipeline(source, transform, () => undefined);
}

/** `Readable.toWeb` would read thousands of chunks ahead. */
function webStreamOf(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const iterator = chunks[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await iterator.next();
      if (done) stream.close();
      else stream.enqueue(value);
    },
    cancel: async () => void (await iterator.return?.()),
  });
}
