import { base64urlnopad } from "@scure/base";
import { decodeJwt } from "jose";
import type { z } from "zod";
import { isObject, type JsonObject } from "../json/types.ts";
import { firstFault } from "../json/validate.ts";
import { decodeCbor, isSign1, readSign1 } from "../receipts/cose.ts";
import { checkPack, checkStatement } from "../statements/check.ts";
import { PACK_FORMAT, STATEMENT_FORMAT } from "../statements/formats.ts";
import { checkCopy } from "../statements/saved.ts";
import { checkShareable } from "./check-receipt.ts";
import { Evidence, ReceiptProof, type Trust } from "./formats.ts";
import { checkAnyReceipt } from "./money-receipt.ts";
import type { Bodies } from "./receipt.ts";
import { type Report, refute } from "./report.ts";

export interface SavedFile {
  name: string;
  read(): Promise<Uint8Array>;
}

/** What a user has saved, sorted by what each file turns out to be. */
export interface Saved {
  receipt?: string;
  cose?: Uint8Array;
  evidence?: Evidence;
  proof?: ReceiptProof;
  statement?: JsonObject;
  /** To be read again one at a time, since a month's parts together may not fit in memory. */
  parts: SavedFile[];
}

export function inShape<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  name: string,
): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data as z.output<Schema>;
  const { field, reason } = firstFault(error);
  return refute(`${name} is not as the gateway gave it: ${field}: ${reason}.`);
}

export async function sortSaved(files: SavedFile[]): Promise<Saved> {
  const saved: Saved = { parts: [] };
  for (const file of files) {
    const { parts = [], ...found } = await identify(file);
    const repeated = Object.keys(found).find((kind) => kind in saved);
    if (repeated) refute(`${file.name} is a second ${repeated}. Check one at a time.`);
    Object.assign(saved, found);
    saved.parts.push(...parts);
  }
  return saved;
}

/** The check that suits what was saved, or null if there is nothing to check. It reads `saved` when it runs. */
export function checkFor(saved: Saved, bodies: Bodies): ((trust: Trust, report: Report) => unknown) | null {
  const { receipt, cose, statement, parts, proof } = saved;
  const isBill = parts.length > 0 || statement !== undefined;
  const isCall = Boolean(receipt ?? cose ?? proof ?? bodies.request ?? bodies.response);
  if ((isBill && isCall) || (receipt && cose))
    refute("Give one receipt, or a statement and a pack, but not both at once.");
  const papers = () => ({ ...bodies, evidence: saved.evidence, proof });
  if (parts.length > 0) return (trust, report) => checkPack(readParts(parts), trust, report, statement);
  if (statement) return (trust, report) => checkStatement(statement, trust, report);
  if (cose) return (trust, report) => checkShareable(cose, papers(), trust, report);
  return receipt ? (trust, report) => checkAnyReceipt(receipt, papers(), trust, report) : null;
}

async function* readParts(files: SavedFile[]): AsyncIterable<unknown> {
  for (const file of files) yield JSON.parse(new TextDecoder().decode(await file.read()));
}

/** Runs a decoder whose own error would not name the file. */
function decoded<Value>(decode: () => Value, fault: string): Value {
  try {
    return decode();
  } catch {
    return refute(fault);
  }
}

async function identify(file: SavedFile): Promise<Partial<Saved>> {
  const { name } = file;
  const bytes = await file.read();
  if (isSign1(bytes)) return { cose: bytes };
  const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false });
  const text = decoded(() => utf8.decode(bytes), `${name} is not UTF-8. Save it as UTF-8.`).trim();
  if (/^[\w-]+\.[\w-]+\.[\w-]+$/.test(text)) return { receipt: text };
  if (/^0o[\w+/=\s-]+$/.test(text)) return { cose: fromBase64(text, name) };

  const json: unknown = decoded(
    () => JSON.parse(text),
    `${name} is not JSON, nor a receipt. It may have been cut short.`,
  );
  const data = isObject(json) && isObject(json.data) ? json.data : json;
  const found = isObject(data) && identifyJson(data, file);
  const hint = isObject(data) && data.error ? " It is an error reply." : "";
  return found || refute(`${name} is not a receipt, a proof, a statement or a part of a pack.${hint}`);
}

function identifyJson(data: JsonObject, file: SavedFile): Partial<Saved> | null {
  const { name } = file;
  if (data.format === STATEMENT_FORMAT) return { statement: data };
  if (data.format === PACK_FORMAT) return { parts: [file] };
  if (typeof data.cose === "string") {
    const cose = fromBase64(data.cose, name);
    checkClaims(data.claims, () => decodeCbor(readSign1(cose).payload), name);
    return { cose };
  }
  if ("leaf_index" in data) return { proof: inShape(ReceiptProof, data, name) };
  const { receipt, claims, evidence } = data;
  if (typeof receipt !== "string") return null;
  checkClaims(claims, () => decoded(() => decodeJwt(receipt), `The receipt in ${name} is damaged.`), name);
  return { receipt, ...(evidence ? { evidence: inShape(Evidence, evidence, name) } : {}) };
}

/** In either alphabet, padded or not, and wrapped or not. */
function fromBase64(text: string, name: string): Uint8Array {
  const plain = text.replace(/[\s=]/g, "").replaceAll("+", "-").replaceAll("/", "_");
  return decoded(() => base64urlnopad.decode(plain), `The shareable receipt in ${name} is not base64.`);
}

/** The copy is what a person reads, so a file must not pass with another one. */
function checkClaims(copy: unknown, readSigned: () => unknown, name: string): void {
  const signed = copy ? readSigned() : null;
  if (isObject(signed)) checkCopy({ claims: copy }, "claims", signed, name);
}
