import { decodeRecord, encodeRecord } from "../../core/account/records.ts";
import type { Batch } from "../../core/batches/batch.ts";
import { type Line, type Place, START } from "../../core/batches/lines.ts";
import type { Setbacks } from "../../core/batches/setbacks.ts";
import { ObjectTables } from "../tables.ts";
import { BATCH_TABLES, STORAGE_FORMAT } from "./schema.ts";

/** A line that has been taken from the file and has not ended. */
export interface OpenLine extends Line, Setbacks {
  notBefore: number;
  /** Set from before its call is made until it is known whether that was charged. */
  callId: string | null;
}

interface State {
  batch: Batch;
  /** Where the lines that have not been taken begin. */
  next: Place;
  /** Whether the end of the window kept a line from being served. */
  wasCutShort: boolean;
  project?: string;
}

/** A batch's progress, in memory and in storage. It holds no content. */
export class BatchStore {
  readonly tables: ObjectTables;
  readonly lines = new Map<number, OpenLine>();
  readonly #storage: DurableObjectStorage;
  #state: State | null;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
    this.tables = new ObjectTables(storage, BATCH_TABLES, STORAGE_FORMAT);
    const [row] = this.tables.read<{ record: string }>("select record from state");
    this.#state = row ? decodeRecord<State>(row.record) : null;
    const columns =
      'number, first_byte as "offset", end_byte as "end", tries, waits, not_before as notBefore, call_id as callId';
    for (const line of this.tables.read<{ [Name in keyof OpenLine]: OpenLine[Name] }>(
      `select ${columns} from lines`,
    ))
      this.lines.set(line.number, line);
  }

  get isEmpty(): boolean {
    return this.#state === null;
  }

  get state(): State {
    if (!this.#state) throw new RangeError("the object is empty");
    return this.#state;
  }

  get batch(): Batch {
    return this.state.batch;
  }

  begin(batch: Batch): void {
    this.#save({ batch, next: START, wasCutShort: false });
  }

  update(changes: Partial<Batch>, more: Partial<State> = {}): void {
    this.#save({ ...this.state, ...more, batch: { ...this.batch, ...changes } });
  }

  saveLine(line: OpenLine): void {
    const { number, offset, end, tries, waits, notBefore, callId } = line;
    this.tables.write(
      "replace into lines values (?, ?, ?, ?, ?, ?, ?)",
      number,
      offset,
      end,
      tries,
      waits,
      notBefore,
      callId,
    );
    this.lines.set(number, line);
  }

  /** Commits together with the counts that the line changes. */
  endLine({ number }: Line, counts: Partial<Batch>, more?: Partial<State>): void {
    this.tables.write("delete from lines where number = ?", number);
    this.lines.delete(number);
    this.update(counts, more);
  }

  /**
   * The platform holds back an object's own messages until its writes are durable. But a payment step
   * may travel with another request's, and that one would not be held back.
   */
  durable(): Promise<void> {
    return this.#storage.sync();
  }

  drop(): Promise<void> {
    this.#state = null;
    this.lines.clear();
    return this.tables.drop();
  }

  #save(state: State): void {
    this.tables.write("replace into state values (1, ?)", encodeRecord(state));
    this.#state = state;
  }
}
