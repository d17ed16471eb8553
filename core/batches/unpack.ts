import { fail } from "../errors.ts";

/** Takes the JSONL out of a request's body as it arrives, and gives the body's other fields at its end. */
export interface Unpacker {
  write(chunk: Uint8Array): Uint8Array[];
  end(): unknown;
}

/** For all of a body that is not the requests. */
export const MAX_OTHER_BYTES = 64 * 1024;

export function tooMuchElse(where: string): never {
  return fail("invalid_request", `The body has over 64 KB outside ${where}. Put the requests there.`);
}
