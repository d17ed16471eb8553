import { type BodyDigest, SaltedDigest } from "../receipts/digest.ts";
import { type Call, labelOf } from "./call.ts";
import { writeToEnd } from "./delivery.ts";

/** Frequent, because the platform notices that a caller has left only when we write to it. */
const KEEP_ALIVE_MS = 2000;

const utf8 = new TextEncoder();

/** The body of a streamed reply. It hashes what it sends, and keeps a quiet connection alive. */
export class Outlet {
  readonly body: ReadableStream<Uint8Array>;
  bytesSent = 0;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  readonly #digest: SaltedDigest;
  readonly #call: Call;
  readonly #keepAlive: ReturnType<typeof setInterval>;
  #wroteLately = false;

  constructor(call: Call) {
    const { readable, writable } = new IdentityTransformStream();
    this.body = readable;
    this.#writer = writable.getWriter();
    this.#digest = new SaltedDigest(call.salt);
    this.#call = call;
    this.#keepAlive = setInterval(() => {
      if (!this.#wroteLately) this.keepAlive();
      this.#wroteLately = false;
    }, KEEP_ALIVE_MS);
  }

  /** Resolves when the caller has taken the text, or has left. */
  send(text: string): Promise<void> {
    const bytes = utf8.encode(text);
    this.#digest.add(bytes);
    this.bytesSent += bytes.length;
    this.#call.keeper?.streamed?.(bytes);
    this.#wroteLately = true;
    return this.#writer.write(bytes).catch(() => this.#call.departure.abort());
  }

  keepAlive(): void {
    void this.send(this.#call.client.keepAlive(labelOf(this.#call, null)));
  }

  /** Stops the keep-alives, so that the body holds still while it is signed. */
  seal(): void {
    clearInterval(this.#keepAlive);
  }

  /** The digest if the covered part of the body were to end with this text. */
  digestWith(text: string): BodyDigest {
    return this.#digest.endingWith(utf8.encode(text));
  }

  /** Sends the last of the body. A caller that has left by now is no failure. */
  async close(bytes: Uint8Array): Promise<void> {
    this.seal();
    await writeToEnd(bytes, this.#writer);
  }
}
