import { Buffer } from "node:buffer";
import { readFileSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { z } from "zod";
import { isObject, type JsonObject, parseObject } from "../../core/json/types.ts";
import { firstFault } from "../../core/json/validate.ts";
import { Evidence, ReceiptProof } from "../../core/proofs/formats.ts";
import { decodeCbor, isSign1, readSign1 } from "../../core/receipts/cose.ts";
import { checkCopy } from "../../core/statements/saved.ts";
import { readBytes, readJsonFile, readTextFile } from "../text-file.ts";
import { UserError } from "../user-error.ts";

const JWS = /^[\w-]+\.[\w-]+\.[\w-]{80,}$/;

/** What a user has saved, sorted by what each file turns out to be. */
export interface Saved {
  receipt?: string;
  cose?: Uint8Array;
  evidence?: Evidence;
  proof?: ReceiptProof;
  statement?: JsonObject;
  /** Paths, since a month's parts together may not fit in memory. */
  parts: string[];
}

export function inShape<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  path: string,
): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  if (!error) return data as z.output<Schema>;
  const { field, reason } = firstFault(error);
  throw new UserError(`${path} is not as the gateway gave it: ${field}: ${reason}.`);
}

/** Each name is a file, a folder of JSON files, or a receipt itself. */
export async function readSaved(names: string[]): Promise<Saved> {
  const saved: Saved = { parts: [] };
  for (const path of (await Promise.all(names.map(filesAt))).flat()) {
    const { parts = [], ...found } = await identify(path);
    const repeated = Object.keys(found).find((kind) => kind in saved);
    if (repeated) throw new UserError(`${path} is a second ${repeated}. Check one at a time.`);
    Object.assign(saved, found);
    saved.parts.push(...parts);
  }
  return saved;
}

export function* readParts(paths: string[]): Iterable<unknown> {
  for (const path of paths) yield JSON.parse(new TextDecoder().decode(readFileSync(path)));
}

async function filesAt(path: string): Promise<string[]> {
  if (!(await stat(path).catch(() => null))?.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /\.json$/i.test(name));
  return names.sort(new Intl.Collator("en", { numeric: true }).compare).map((name) => join(path, name));
}

async function identify(path: string): Promise<Partial<Saved>> {
  if (JWS.test(path)) return { receipt: path };
  const bytes = await readBytes(path);
  if (isSign1(bytes)) return { cose: bytes };
  const text = (await readTextFile(path)).trim();
  if (/^[\w-]+\.[\w-]+\.[\w-]+$/.test(text)) return { receipt: text };
  if (/^0o[\w+/=\s]+$/.test(text)) return { cose: Buffer.from(text, "base64") };

  const json = await readJsonFile(path);
  const data = isObject(json) && isObject(json.data) ? json.data : json;
  if (isObject(data)) {
    if (data.format === "waybill-statement") return { statement: data };
    if (data.format === "waybill-proof-pack") return { parts: [path] };
    if (typeof data.cose === "string") {
      const cose = Buffer.from(data.cose, "base64");
      checkClaims(data.claims, decodeCbor(readSign1(cose).payload), path);
      return { cose };
    }
    if ("leaf_index" in data) return { proof: inShape(ReceiptProof, data, path) };
    if (typeof data.receipt === "string") {
      const { receipt, claims, evidence } = data;
      checkClaims(
        claims,
        parseObject(Buffer.from(receipt.split(".")[1] ?? "", "base64url").toString()),
        path,
      );
      return { receipt, ...(evidence ? { evidence: inShape(Evidence, evidence, path) } : {}) };
    }
  }
  const hint = isObject(data) && data.error ? " It is an error reply." : "";
  throw new UserError(`${path} is not a receipt, a proof, a statement or a part of a pack.${hint}`);
}

/** The copy is what a person reads, so a file must not pass with another one. */
function checkClaims(copy: unknown, signed: unknown, path: string): void {
  if (copy && isObject(signed)) checkCopy({ claims: copy }, "claims", signed, path);
}
