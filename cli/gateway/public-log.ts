import { hex } from "@scure/base";
import * as z from "zod";
import { refute } from "../../core/proofs/report.ts";
import { bundlePath, parseBundle } from "../../core/tlog/bundles.ts";
import { Sha256 } from "../../core/tlog/entries.ts";
import { type Head, isSameHash, leafHash } from "../../core/tlog/merkle.ts";
import { TILE_WIDTH, TiledTree } from "../../core/tlog/tiles.ts";
import { Client } from "./client.ts";

const utf8 = new TextDecoder();

const Consistency = z.object({ data: z.object({ from: z.int(), hashes: z.array(Sha256).max(64) }) });

/** A client of a gateway's transparency log, which takes no credentials. */
export class PublicLog {
  readonly #gateway: Client;

  constructor(url: string) {
    this.#gateway = new Client(url, "");
  }

  async key(): Promise<string> {
    return String(await this.#read("key")).trim();
  }

  /** The newest, or the newest that all these witnesses have cosigned. */
  async checkpoint(witnesses: string[] = []): Promise<string> {
    const by = new URLSearchParams({ by: witnesses.join(" ") });
    return String(await this.#read(witnesses.length > 0 ? `cosigned?${by}` : "checkpoint"));
  }

  /** Nothing where the two sizes need no proof, or can have none. */
  async consistency(from: number, size: number) {
    if (from === 0 || from >= size) return undefined;
    const reply = await this.#gateway.request("GET", `/tlog/consistency/${from}?size=${size}`);
    return Consistency.safeParse(reply).data?.data ?? refute("The log's consistency proof is malformed.");
  }

  async addCosignature(checkpoint: string): Promise<void> {
    await this.#gateway.request("POST", "/tlog/cosignatures", { checkpoint });
  }

  /** Every entry. Only the end of the walk shows that they are this head's, so act on none before it. */
  async *entries({ size, root }: Head): AsyncIterable<string> {
    const tree = new TiledTree();
    for (let start = 0; start < size; start += TILE_WIDTH) {
      const entries = parseBundle(await this.#read(`tile/${bundlePath(start, size)}`));
      if (entries.length !== Math.min(TILE_WIDTH, size - start))
        refute(`The log's bundle from entry ${start} has the wrong number of entries.`);
      tree.append(start, entries.map(leafHash));
      yield* entries.map((entry) => utf8.decode(entry));
    }
    if (!isSameHash(tree.hashOf([0, size]), root))
      refute(`The log's entries were CHANGED: they do not give its signed root, ${hex.encode(root)}.`);
  }

  async #read(path: string): Promise<Buffer> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of this.#gateway.download(`/tlog/${path}`)) chunks.push(chunk);
    return Buffer.concat(chunks);
  }
}
