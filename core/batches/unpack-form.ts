import { concatBytes } from "@noble/hashes/utils.js";
import { decodeField, type MultipartError, make } from "multipasta";
import { fail } from "../errors.ts";
import { MAX_OTHER_BYTES, tooMuchElse, type Unpacker } from "./unpack.ts";

const DASH = 0x2d;

/** A form with the JSONL as `file`. Among the fields, `file` is its name. */
export function unpackForm(contentType: string): Unpacker {
  const fields = new Map<string, string>();
  let pieces: Uint8Array[] = [];
  let otherBytes = 0;
  let isDone = false;
  let heldBack: Uint8Array = new Uint8Array();
  const malformed = (cause: MultipartError["_tag"] | "SecondFile" | "BadFilename"): never =>
    fail("invalid_request", `The body is not a whole multipart/form-data form with one file (${cause}).`);
  const parser = make({
    headers: { "content-type": contentType },
    isFile: ({ name }) => name === "file",
    onField: (part, value) => void fields.set(part.name, decodeField(part, value)),
    onFile({ filename = "batch.jsonl" }) {
      if (fields.has("file")) malformed("SecondFile");
      fields.set("file", filename);
      return (piece) => void (piece && pieces.push(piece));
    },
    onError: ({ _tag }) => malformed(_tag),
    onDone() {
      isDone = true;
    },
  });
  return {
    write(chunk) {
      // The parser misses the "--" that ends a form if a chunk ends between the two.
      const bytes = heldBack.length > 0 ? concatBytes(heldBack, chunk) : chunk;
      const cut = bytes.length - (bytes.at(-1) !== DASH ? 0 : bytes.at(-2) !== DASH ? 1 : 2);
      heldBack = bytes.subarray(cut);
      pieces = [];
      try {
        if (!isDone) parser.write(bytes.subarray(0, cut));
      } catch (error) {
        if (error instanceof URIError) malformed("BadFilename");
        throw error;
      }
      otherBytes += pieces.reduce((rest, piece) => rest - piece.length, chunk.length);
      return otherBytes > MAX_OTHER_BYTES ? tooMuchElse('the part named "file"') : pieces;
    },
    end() {
      if (!isDone) parser.write(heldBack);
      if (!isDone) parser.end();
      return isDone ? Object.fromEntries(fields) : malformed("EndNotReached");
    },
  };
}
