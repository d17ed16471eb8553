import { utf8ToBytes } from "@noble/hashes/utils.js";
import { SseDecoder, type SseEvent, sseData } from "../core/dialects/sse.ts";
import { encryptedFields } from "../core/e2ee/protocol.ts";
import { type JsonObject, parseObject } from "../core/json/types.ts";
import { refute } from "../core/proofs/report.ts";
import { decryptField, type KeyPair, type Place } from "./encrypted-fields.ts";

type Secrets = Pick<Place, "model" | "nonce" | "ts"> & { keys: KeyPair };

/** A failure is thrown where the body is read, since an SDK would answer one from `fetch` by paying again. */
export function decryptedReply(reply: Response, isStream: boolean, secrets: Secrets): Response {
  const open = opener(secrets);
  const headers = new Headers(reply.headers);
  headers.delete("content-length");
  const body = reply.body?.pipeThrough(isStream ? eventByEvent(open) : atItsEnd(open));
  return new Response(body, { status: reply.status, headers });
}

type Open = (text: string) => Promise<JsonObject>;

function opener({ keys, ...call }: Secrets): Open {
  const tags = new Set<string>();
  return async (text) => {
    const { e2ee_id = "", ...reply } = parseObject(text) ?? refute("The reply is not JSON.");
    const fields = encryptedFields(reply) ?? refute("The reply has content that is not encrypted.");
    for (const { holder, name, path, ciphertext } of fields) {
      holder[name] = await decryptField(ciphertext, keys, {
        ...call,
        id: String(e2ee_id),
        field: path,
      }).catch(() => refute(`The reply's ${path} was changed, or is not for this request.`));
      // Every chunk of a stream has the same associated data.
      const tag = ciphertext.slice(-32);
      if (tags.has(tag)) refute("The reply repeats a chunk.");
      tags.add(tag);
    }
    return reply;
  };
}

function atItsEnd(open: Open): TransformStream<Uint8Array, Uint8Array> {
  const utf8 = new TextDecoder();
  let text = "";
  return new TransformStream({
    transform(bytes) {
      text += utf8.decode(bytes, { stream: true });
    },
    flush: async (out) => out.enqueue(utf8ToBytes(JSON.stringify(await open(text)))),
  });
}

function eventByEvent(open: Open): TransformStream<Uint8Array, Uint8Array> {
  const decoder = new SseDecoder();
  let hasEnded = false;
  async function pass(events: SseEvent[], out: TransformStreamDefaultController<Uint8Array>) {
    for (const { data } of events) {
      const chunk = data === "[DONE]" ? null : await open(data);
      hasEnded ||= !chunk || Boolean(chunk.error);
      out.enqueue(utf8ToBytes(chunk ? sseData(chunk) : "data: [DONE]\n\n"));
    }
  }
  return new TransformStream({
    transform: (bytes, out) => pass(decoder.push(bytes), out),
    async flush(out) {
      await pass(decoder.end(), out);
      if (!hasEnded) refute("The reply was cut short.");
    },
  });
}
