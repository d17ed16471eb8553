import type { Batch, Endpoint, FileKind, Owner, ResultKind } from "../../core/batches/batch.ts";
import type { Fault } from "../../core/batches/validate.ts";
import type { Answer } from "../accounts/api.ts";

/** The size of each part of a file but its last. */
export const PART_BYTES = 512 * 1024;

export interface Terms {
  endpoint: Endpoint;
  metadata: Record<string, string> | null;
  /** Absent for the key's own. */
  project?: string;
}

/** The sender's own words, and ours that quote them. */
export interface Labels {
  filename?: string;
  metadata?: Record<string, string> | null;
  faults?: Fault[];
}

export interface View {
  batch: Batch;
  labels: Labels;
}

/** Some of a file. A large result is in several pieces, of which only the first has a `line`. */
export interface Piece {
  position: number;
  line: number | null;
  bytes: Uint8Array;
}

/** The Batch object's methods. Whoever calls them has checked who is asking. Each is safe to repeat. */
export interface BatchApi {
  begin(id: string, owner: Owner): Promise<Answer<null>>;
  append(index: number, bytes: Uint8Array): Promise<Answer<null>>;
  complete(size: number, filename: string): Promise<Answer<View>>;
  /** Checks the file, and starts its batch or fails it. `isNew` is false if it had a batch already. */
  create(terms: Terms): Promise<Answer<View & { isNew: boolean }>>;
  /** Null once the content has gone. */
  view(): Promise<Answer<View | null>>;
  cancel(): Promise<Answer<View>>;
  /** The input's part of this index. */
  input(index: number): Promise<Answer<Uint8Array>>;
  /** The next pieces of one file of results, or of both, in the input's order. None at the end. */
  results(kind: ResultKind | null, after: { line: number } | { position: number }): Promise<Answer<Piece[]>>;
  deleteFile(kind: FileKind): Promise<Answer<null>>;
  /** Drops all of a file whose batch has not run. */
  discard(): Promise<Answer<null>>;
  /** Sets the alarm again. False if the object is empty. */
  wake(): Promise<Answer<boolean>>;
}
