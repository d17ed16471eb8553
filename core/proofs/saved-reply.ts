import { receiptInStream } from "./stream-end.ts";

interface SavedReply {
  body: Uint8Array;
  receipt?: string;
  salt?: string;
}

/** It gives a character for each byte, so a place in the text is the same place in the bytes. */
const bytewise = new TextDecoder("latin1");

/** A reply's body, alone or after its headers as `curl -i` saves them. */
export function readSavedReply(saved: Uint8Array): SavedReply {
  const text = bytewise.decode(saved);
  const blankLine = /\r?\n\r?\n|$/g;
  let head = "";
  // There is more than one head after a 100 Continue, or a proxy's answer.
  for (let start = 0; text.startsWith("HTTP/", start); start = blankLine.lastIndex)
    head = text.slice(start, blankLine.exec(text)?.index);
  const body = saved.subarray(blankLine.lastIndex);
  const header = (name: string) => new RegExp(`^${name}: *(\\S+)`, "im").exec(head)?.[1];
  return {
    body,
    receipt: header("x-receipt") ?? receiptInStream(new TextDecoder().decode(body)),
    salt: header("x-receipt-salt"),
  };
}
