import { objectOrEmpty, parseObject } from "../core/json/types.ts";
import { ByteReader, MalformedMessage } from "../core/ohttp/bytes.ts";
import { newSender, openReply, type Sender, SUITE } from "../core/ohttp/encapsulation.ts";
import { type KeyConfig, readKeyList } from "../core/ohttp/key-config.ts";
import { padded } from "../core/ohttp/padding.ts";
import { CHUNKED, headersOf, KEYS_TYPE, mediaType } from "../core/ohttp/protocol.ts";
import { readReply } from "../core/ohttp/read-binary.ts";

const BODILESS = [204, 205, 304];

/** The key agreement for the next request, made while the last one was waiting for its reply. */
const spares = new WeakMap<KeyConfig, Sender>();

/** A failure outside the encapsulation. The relay could have made it up, so it is never given as a reply. */
export class ObliviousError extends Error {
  override readonly name = "ObliviousError";
  /** Of the relay's reply, if it was a refusal. */
  status?: number;
  retryAfter?: string;
  /** Waybill's `error.type`, or a problem type of RFC 9458. */
  type?: string;
}

export interface Relay {
  url: string | URL;
  send: typeof fetch;
}

/** The gateway's first key, which is today's. */
export async function fetchKey(relay: Relay, signal: AbortSignal): Promise<KeyConfig> {
  const reply = await ask(relay, KEYS_TYPE, { headers: { accept: KEYS_TYPE }, signal });
  const list = new Uint8Array(await reply.arrayBuffer());
  try {
    const [key] = readKeyList(list);
    if (!key) throw new MalformedMessage("it has no key for X25519, HKDF-SHA256 and AES-128-GCM");
    return key;
  } catch (error) {
    return explain(error);
  }
}

/** Sends one binary HTTP request. It is always chunked, so that the relay cannot tell which ones stream. */
export async function exchange(
  relay: Relay,
  key: KeyConfig,
  message: Uint8Array[],
  signal: AbortSignal | undefined,
): Promise<Response> {
  const sender = takeSpare(key) ?? (await newSender(SUITE, CHUNKED, key));
  const body = await sender.seal(padded(message));
  const headers = headersOf(CHUNKED, CHUNKED.requestType);
  const asked = ask(relay, CHUNKED.replyType, { method: "POST", headers, body, signal });
  // Once this request is on its way. A failure will show itself when the next one finds no spare.
  setTimeout(() =>
    newSender(SUITE, CHUNKED, key).then(
      (spare) => spares.set(key, spare),
      () => null,
    ),
  );
  const outer = await asked;
  const source = outer.body?.getReader();
  const hangUp = async () => void (await source?.cancel().catch(() => null));
  const broken = (error: unknown) => hangUp().then(() => explain(error));

  const { status, fields, content } = await readReply(
    openReply(sender.exchange, new ByteReader(piecesOf(source))),
  ).catch(broken);
  const next = () => content.next().catch(broken);
  if (BODILESS.includes(status)) {
    while (!(await next()).done);
    return new Response(null, { status, headers: fields });
  }
  const stream = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const piece = await next();
      if (piece.done) controller.close();
      else controller.enqueue(piece.value);
    },
    cancel: hangUp,
  });
  return new Response(stream, { status, headers: fields });
}

function takeSpare(key: KeyConfig): Sender | undefined {
  const spare = spares.get(key);
  spares.delete(key);
  return spare;
}

/** Not every browser can iterate a stream. */
async function* piecesOf(source: ReadableStreamDefaultReader<Uint8Array> | undefined) {
  for (let piece = await source?.read(); piece && !piece.done; piece = await source?.read())
    yield piece.value;
}

async function ask({ url, send }: Relay, type: string, init: RequestInit): Promise<Response> {
  const reply = await send(url, {
    ...init,
    redirect: "manual",
    credentials: "omit",
    referrerPolicy: "no-referrer",
  });
  if (reply.status === 200 && mediaType(reply.headers.get("content-type")) === type) return reply;
  const body = parseObject(await reply.text());
  const { message = body?.detail, type: problem = body?.type } = objectOrEmpty(body?.error);
  const reason = typeof message === "string" ? message : `It did not send ${type}; check its URL.`;
  throw Object.assign(new ObliviousError(`The relay answered ${reply.status}. ${reason}`), {
    status: reply.status,
    retryAfter: reply.headers.get("retry-after") ?? undefined,
    type: typeof problem === "string" ? problem : undefined,
  });
}

function explain(error: unknown): never {
  if (!(error instanceof MalformedMessage)) throw error;
  throw new ObliviousError(`What the relay sent cannot be used: ${error.message}.`);
}
