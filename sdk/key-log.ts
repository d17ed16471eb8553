import { Evidence, LogProof } from "../core/proofs/formats.ts";
import { checkCheckpoint, openEntry } from "../core/proofs/log.ts";
import { Report, refute } from "../core/proofs/report.ts";
import { openCheckpoint } from "../core/tlog/checkpoint.ts";
import type { LogEntry, NewEntry } from "../core/tlog/entries.ts";
import { KEY_TYPES, parseKey } from "../core/tlog/note.ts";
import { takingTurns } from "../core/turns.ts";
import { type GatewayClient, GatewayError } from "./gateway-client.ts";

export interface LogOptions {
  /** The gateway's `/tlog/key`. Get it by some way that the relay has no part in. */
  logKey: string;
  /** The keys of witnesses, each of which must have cosigned the log with the key in it. */
  witnesses?: string[];
  /** A checkpoint seen earlier, which the log must still contain. */
  checkpoint?: string;
  /** Told of each newer one, to keep for next time. */
  onCheckpoint?(checkpoint: string): void;
}

/** A key that only one caller is given would mark that caller. This holds the gateway to keys that all can see. */
export class KeyLog {
  readonly #options: LogOptions;
  #checkpoint: string | undefined;
  readonly #inTurn = takingTurns();

  constructor(options: LogOptions) {
    this.#options = options;
    this.#checkpoint = options.checkpoint;
  }

  /** The entry that commits to a key. Checks take turns, since each is held to the checkpoint of the last. */
  entry(gateway: GatewayClient, kind: NewEntry["kind"], sha256: string): Promise<LogEntry> {
    return this.#inTurn(() => this.#prove(gateway, kind, sha256));
  }

  async #prove(gateway: GatewayClient, kind: string, sha256: string): Promise<LogEntry> {
    const { logKey, witnesses = [], onCheckpoint } = this.#options;
    const sizeOf = (note: string) => openCheckpoint(note, parseKey(logKey, KEY_TYPES.signature)).size;
    const by = new URLSearchParams({ by: witnesses.map((key) => key.split("+")[0]).join(" ") });
    const checkpoint = await gateway.text(witnesses.length > 0 ? `/tlog/cosigned?${by}` : "/tlog/checkpoint");
    const [from, size] = [this.#checkpoint ? sizeOf(this.#checkpoint) : 0, sizeOf(checkpoint)];
    const [proof, consistency] = await Promise.all([
      gateway.json(LogProof, `/tlog/lookup/${sha256}?size=${size}`).catch(unlogged),
      from > 0 && from < size
        ? gateway.json(Evidence.shape.consistency, `/tlog/consistency/${from}?size=${size}`)
        : undefined,
    ]);
    const trust = { logKey, witnesses, checkpoint: this.#checkpoint };
    const entry = openEntry(
      proof,
      checkCheckpoint({ log_key: logKey, checkpoint, consistency }, trust, new Report()),
    );
    if (entry.kind !== kind || entry.sha256 !== sha256) refute(`The log's entry is not for this ${kind}.`);
    this.#checkpoint = checkpoint;
    if (size > from) onCheckpoint?.(checkpoint);
    return entry;
  }
}

function unlogged(error: unknown): never {
  if (!(error instanceof GatewayError) || error.status >= 500) throw error;
  return refute("The gateway's key is not in its log, or not in the part that your witnesses have cosigned.");
}
