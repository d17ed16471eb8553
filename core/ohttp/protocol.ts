import { MAX_REQUEST_BYTES } from "../limits.ts";

/** RFC 9540, section 5. */
export const GATEWAY_PATH = "/.well-known/ohttp-gateway";
export const KEYS_TYPE = "application/ohttp-keys";

export interface Format {
  isChunked: boolean;
  requestType: string;
  replyType: string;
  /** What the HPKE labels begin with. */
  label: string;
}

/** RFC 9458. */
export const WHOLE: Format = {
  isChunked: false,
  requestType: "message/ohttp-req",
  replyType: "message/ohttp-res",
  label: "message/bhttp",
};

/** draft-ietf-ohai-chunked-ohttp-08. */
export const CHUNKED: Format = {
  isChunked: true,
  requestType: "message/ohttp-chunked-req",
  replyType: "message/ohttp-chunked-res",
  label: "message/bhttp chunked",
};

export const FORMATS = [WHOLE, CHUNKED];

export function mediaType(contentType: string | null | undefined): string {
  return contentType?.split(";")[0]?.trim().toLowerCase() ?? "";
}

export function formatOf(contentType: string | undefined): Format | undefined {
  return FORMATS.find(({ requestType }) => requestType === mediaType(contentType));
}

/** The headers of a request or reply in this format. `Incremental` asks proxies not to wait for its end. */
export function headersOf({ isChunked }: Format, type: string): Record<string, string> {
  return { "content-type": type, ...(isChunked && { incremental: "?1" }) };
}

export const PROBLEM_TYPE = "application/problem+json";
/** RFC 9458, sections 5.3 and 6.5.2. */
export const KEY_PROBLEM = "https://iana.org/assignments/http-problem-types#ohttp-key";
export const DATE_PROBLEM = "https://iana.org/assignments/http-problem-types#date";

/** A message's control data and headers. A set of tokens with its requests for change fits. */
export const MAX_HEAD_BYTES = 96 * 1024;
/** The plaintext of a chunk that we send: the most that every receiver must take. */
export const CHUNK_BYTES = 2 ** 14;
/** Of a request, in either layer. Each costs a step, however small it is. */
export const MAX_REQUEST_CHUNKS = 32_768;
/** The largest body, with room for its head, padding and tags. */
export const MAX_ENCAPSULATED_BYTES = MAX_REQUEST_BYTES + 3 * 1024 * 1024;
