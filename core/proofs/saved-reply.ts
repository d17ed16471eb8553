import { Buffer } from "node:buffer";
import { receiptInStream } from "../../core/proofs/stream-end.ts";

export interface SavedReply {
  body: Uint8Array;
  receipt?: string;
  salt?: string;
}

/** A reply's body, alone or after its headers as `curl -i` saves them. */
export function readSavedReply(saved: Buffer): SavedReply {
  let [head, body] = ["", saved];
  // There is more than one head after a 100 Continue, or a proxy's answer.
  while (body.toString("latin1", 0, 5) === "HTTP/") {
    const end = /\r?\n\r?\n/.exec(body.toString("latin1"));
    head = body.toString("latin1", 0, end?.index);
    body = end ? body.subarray(end.index + end[0].length) : Buffer.alloc(0);
  }
  const header = (name: string) => new RegExp(`^${name}: *(\\S+)`, "im").exec(head)?.[1];
  return {
    body,
    receipt: header("x-receipt") ?? receiptInStream(body.toString()),
    salt: header("x-receipt-salt"),
  };
}
