import { ed25519 } from "@noble/curves/ed25519.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";
import { base64, hex } from "@scure/base";
import { refute } from "../proofs/report.ts";

// c2sp.org/signed-note, with the two kinds of Ed25519 signature: plain, and c2sp.org/tlog-cosignature.

export const KEY_TYPES = { signature: 1, cosignature: 4 } as const;
export type KeyType = (typeof KEY_TYPES)[keyof typeof KEY_TYPES];

export const KEY_NAME = /^[^\s+\p{Cc}]+$/u;
const MAX_SIGNATURES = 100;
const [ID_BYTES, TIME_BYTES, SIGNATURE_BYTES] = [4, 8, 64];

const utf8 = new TextEncoder();

export interface NoteKey {
  name: string;
  type: KeyType;
  publicKey: Uint8Array;
}

export interface Note {
  /** With its final newline. */
  text: string;
  signatures: { name: string; bytes: Uint8Array; line: string }[];
}

function idOf({ name, type, publicKey }: NoteKey): Uint8Array {
  return sha256(concatBytes(utf8.encode(`${name}\n`), Uint8Array.of(type), publicKey)).subarray(0, ID_BYTES);
}

export function formatKey(key: NoteKey): string {
  return `${key.name}+${hex.encode(idOf(key))}+${base64.encode(concatBytes(Uint8Array.of(key.type), key.publicKey))}`;
}

export function parseKey(text: string, type: KeyType): NoteKey {
  const [, name = "", material] = /^([^+]+)\+[0-9a-f]{8}\+([A-Za-z0-9+/]{44})$/.exec(text.trim()) ?? [];
  const key = material && { name, type, publicKey: base64.decode(material).subarray(1) };
  if (key && KEY_NAME.test(name) && formatKey(key) === text.trim()) return key;
  const whose = type === KEY_TYPES.signature ? "a log's" : "a witness's";
  return refute(
    `${JSON.stringify(text.slice(0, 200))} is not ${whose} Ed25519 key, of the form name+id+key.`,
  );
}

export function parseNote(note: string): Note {
  const split = note.lastIndexOf("\n\n") + 1;
  if (split === 0 || !note.endsWith("\n") || /[^\n\u0020-\u{10ffff}]|\p{Cs}/u.test(note))
    refute(
      "The signed note is malformed: it must be text, a blank line and signatures, each line ending in LF.",
    );
  const lines = note.slice(split + 1, -1).split("\n");
  if (lines.length > MAX_SIGNATURES) refute(`The signed note has over ${MAX_SIGNATURES} signatures.`);
  return { text: note.slice(0, split), signatures: lines.map(parseSignature) };
}

function parseSignature(line: string): Note["signatures"][number] {
  const [, name = "", encoded = ""] = /^— (\S+) (\S+)$/.exec(line) ?? [];
  const bytes = decodeBase64(encoded);
  if (!KEY_NAME.test(name) || !bytes || bytes.length <= ID_BYTES)
    refute("The signed note has a malformed signature.");
  return { name, bytes, line: `${line}\n` };
}

export function decodeBase64(text: string): Uint8Array | null {
  try {
    return base64.decode(text);
  } catch {
    return null;
  }
}

/** What a key signs. A witness adds the time, in Unix seconds. */
export function signedMessage(text: string, time: number | null): Uint8Array {
  return utf8.encode(time === null ? text : `cosignature/v1\ntime ${time}\n${text}`);
}

export function signatureLine(key: NoteKey, signature: Uint8Array, time: number | null): string {
  const stamp =
    time === null ? new Uint8Array() : hex.decode(time.toString(16).padStart(2 * TIME_BYTES, "0"));
  return `— ${key.name} ${base64.encode(concatBytes(idOf(key), stamp, signature))}\n`;
}

/** This key's signature, or null if the note has none. One that is there and does not verify is a failure. */
export function signatureBy(note: Note, key: NoteKey): { line: string; time: number | null } | null {
  const id = hex.encode(idOf(key));
  const found = note.signatures.find(
    ({ name, bytes }) => name === key.name && hex.encode(bytes.subarray(0, ID_BYTES)) === id,
  );
  if (!found) return null;
  const start = ID_BYTES + (key.type === KEY_TYPES.cosignature ? TIME_BYTES : 0);
  const time =
    start > ID_BYTES ? Number.parseInt(hex.encode(found.bytes.subarray(ID_BYTES, start)), 16) : null;
  const signature = found.bytes.subarray(start);
  const isValid =
    signature.length === SIGNATURE_BYTES &&
    ed25519.verify(signature, signedMessage(note.text, time), key.publicKey, { zip215: false });
  return isValid
    ? { line: found.line, time }
    : refute(`The signature of ${key.name} does not match the text that it is under.`);
}
