import { fail } from "../../core/errors.ts";
import { MAX_BATCH_BYTES, MAX_REQUEST_BYTES } from "../../core/limits.ts";
import { readWithin } from "../../services/bytes.ts";

/** How much of a refused body we read and throw away. */
const MAX_DISCARD_BYTES = MAX_BATCH_BYTES + MAX_REQUEST_BYTES;

function broke(): never {
  return fail("invalid_request", "The connection broke before the whole body had arrived. Send it again.");
}

export async function readBody(request: Request, maxBytes = MAX_REQUEST_BYTES): Promise<Uint8Array> {
  const bytes = await readWithin(request, maxBytes).catch(broke);
  if (!bytes && maxBytes < MAX_REQUEST_BYTES)
    fail("body_too_large", `The body is over this route's limit of ${maxBytes / 1024} KB. Send less.`);
  const limit = `${MAX_REQUEST_BYTES / 1024 / 1024} MB`;
  return (
    bytes ??
    fail("body_too_large", `The body is over the limit of ${limit}. Send less, or link to images by URL.`)
  );
}

/** A reader that stops early leaves the rest for `discardBody`. */
export async function* streamBody({ body }: Request): AsyncIterable<Uint8Array> {
  try {
    yield* body?.values({ preventCancel: true }) ?? [];
  } catch {
    broke();
  }
}

/** A client that is still sending when we hang up sees a broken connection instead of our error. */
export async function discardBody({ body }: Request): Promise<void> {
  if (!body || body.locked) return;
  let size = 0;
  try {
    for await (const chunk of body) {
      size += chunk.byteLength;
      if (size > MAX_DISCARD_BYTES) return;
    }
  } catch {
    // The client has gone, so there is nobody to tell.
  }
}
