import { base64 } from "@scure/base";
import * as z from "zod";
import { parseObject } from "../../../core/json/types.ts";
import { Item } from "../history/shapes.ts";
import { type Bytes, Cipher, Rounds, VAULT_VERSION } from "./cipher.ts";

const FORMAT = "waybill-chat-history";
const MAX_FILE_MB = 256;
const MAX_FILE_BYTES = MAX_FILE_MB * 1024 * 1024;

const Envelope = z.object({ rounds: Rounds, salt: z.string(), check: z.string(), sealed: z.string() });

export async function writeExport(cipher: Cipher, items: Item[]): Promise<Blob> {
  const { rounds, salt, check } = cipher.lock;
  const sealed = await cipher.seal("export", items);
  const fields = {
    rounds,
    salt: base64.encode(salt),
    check: base64.encode(check),
    sealed: base64.encode(sealed),
  };
  const text = JSON.stringify({ format: FORMAT, v: VAULT_VERSION, ...fields }, null, 2);
  if (text.length > MAX_FILE_BYTES)
    throw new Error(`The history is above the ${MAX_FILE_MB} MB of one file. Delete some chats with images.`);
  return new Blob([text, "\n"], { type: "application/json" });
}

export async function readExport(file: Blob, passphrase: string): Promise<Item[]> {
  if (file.size > MAX_FILE_BYTES) throw new Error(`The file is above the limit of ${MAX_FILE_MB} MB.`);
  const { sealed, ...lock } = envelopeIn(await file.text());
  const cipher = await Cipher.unlock(passphrase, lock);
  const contents = await cipher.open("export", sealed).catch(() => damaged("its contents have been changed"));
  const { data, error } = z.array(Item).safeParse(contents);
  return data?.map(withoutMarks) ?? damaged(firstFault(error));
}

function envelopeIn(text: string) {
  if (text.trim() === "") throw new Error("The file is empty.");
  const json = parseObject(text);
  if (!json && text.includes(FORMAT)) damaged("it is cut short, or is no longer JSON");
  if (json?.format !== FORMAT)
    throw new Error("That is not a history that this chat exported. An export is JSON, in UTF-8.");
  if (json.v !== VAULT_VERSION)
    throw new Error(`The file is in format ${JSON.stringify(json.v)}, and this page reads ${VAULT_VERSION}.`);
  const { data, error } = Envelope.safeParse(json);
  if (!data) return damaged(firstFault(error));
  const bytesOf = (name: "salt" | "check" | "sealed") => {
    try {
      return base64.decode(data[name]) as Bytes;
    } catch {
      return damaged(`${name} is not base64`);
    }
  };
  return { rounds: data.rounds, salt: bytesOf("salt"), check: bytesOf("check"), sealed: bytesOf("sealed") };
}

/** Whoever made a file could have written any mark into it, so its receipts are checked again. */
function withoutMarks(item: Item): Item {
  if (item.kind !== "chat") return item;
  const calls = item.calls.map((call) => ({
    ...call,
    mark: call.mark === "free" ? call.mark : ("unknown" as const),
    steps: [
      { status: "not_proved" as const, says: "Anything: it came in a file, and has not been checked here." },
    ],
  }));
  return { ...item, calls };
}

function firstFault(error?: z.ZodError): string {
  return `${error?.issues[0]?.path.join(".")} is not valid (${error?.issues[0]?.message})`;
}

function damaged(cause: string): never {
  throw new Error(`The file is damaged: ${cause}. Nothing was imported.`);
}
