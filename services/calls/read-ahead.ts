const WINDOW_BYTES = 32 * 1024;

/**
 * Reads a provider's body in as few pieces as have arrived.
 *
 * A plain reader gets one HTTP chunk a read, which is one event, and a read costs several times what
 * parsing that event does. Here the runtime itself pulls the body through one branch of a tee, so
 * that chunks pile up in the other, where one read takes them all. It pulls at most two windows
 * ahead of us, so a slow caller still slows the provider.
 */
export class ReadAhead {
  /** Whether the last read was a full one, so that more is probably waiting. */
  isBehind = false;
  readonly #pile: ReadableStreamBYOBReader;
  readonly #puller: ReadableStreamBYOBReader;
  #buffer = new ArrayBuffer(WINDOW_BYTES);
  /** Bytes pulled and not yet read. It is negative while a pull is under way. */
  #lead = 0;
  #isPulling = false;

  constructor(body: ReadableStream<Uint8Array>) {
    const [pile, pulled] = body.tee();
    const gate = new IdentityTransformStream();
    // Whatever fails on this side also fails the next read from the pile, which reports it.
    pulled.pipeTo(gate.writable).catch(() => null);
    this.#pile = pile.getReader({ mode: "byob" });
    this.#puller = gate.readable.getReader({ mode: "byob" });
  }

  /** What has arrived, valid until the next read, or null at the end. It waits only if nothing has. */
  async read(): Promise<Uint8Array | null> {
    if (!this.#isPulling) this.#pull().catch(() => null);
    const { value, done } = await this.#pile.read(new Uint8Array(this.#buffer));
    if (done) return null;
    this.#buffer = value.buffer;
    this.isBehind = value.byteLength === WINDOW_BYTES;
    this.#lead -= value.byteLength;
    return value;
  }

  /** The runtime never frees the buffer of a read that is left waiting. */
  close(): void {
    this.#puller.cancel().catch(() => null);
  }

  async #pull(): Promise<void> {
    this.#isPulling = true;
    while (this.#lead <= WINDOW_BYTES) {
      const { value, done } = await this.#puller.readAtLeast(WINDOW_BYTES, new Uint8Array(WINDOW_BYTES));
      if (done || value.byteLength < WINDOW_BYTES) return;
      this.#lead += value.byteLength;
    }
    this.#isPulling = false;
  }
}
