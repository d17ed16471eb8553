import { dataKeyId, type ResultKind } from "../../core/batches/batch.ts";
import type { PartedFile } from "../../core/batches/lines.ts";
import { type Labels, PART_BYTES, type Piece } from "../../services/batches/api.ts";
import { contentGone } from "../../services/batches/read.ts";
import type { Context } from "../../services/context.ts";
import { openDataKey } from "../../services/keyring/data-keys.ts";
import type { Sealer } from "../../services/keyring/sealer.ts";
import type { ObjectTables } from "../tables.ts";

/** A row holds 2 MB, and a reply may have 48. */
const PIECE_BYTES = 1024 * 1024;
const POSITIONS_A_LINE = 1000;
const PIECES_A_READ = 1000;

type Half = "inputs" | "results";
type Sealers = Record<Half, Sealer | null>;

const firstPosition = (line: number) => line * POSITIONS_A_LINE;

/** All of a batch that is content. Nothing passes through here to storage without being sealed. */
export class Contents {
  readonly #tables: ObjectTables;
  readonly #sealers: Sealers;
  /** Lines are read in order, so most are in the part that was opened last. */
  #opened: { index: number; bytes: Uint8Array } | null = null;

  constructor(tables: ObjectTables, sealers: Sealers) {
    this.#tables = tables;
    this.#sealers = sealers;
  }

  static async open(ctx: Context, tables: ObjectTables, id: string): Promise<Contents> {
    const keyOf = (half: Half) => openDataKey(ctx, dataKeyId(id, half));
    const [inputs, results] = await Promise.all([keyOf("inputs"), keyOf("results")]);
    return new Contents(tables, { inputs, results });
  }

  get hasKeys(): boolean {
    return this.#sealers.inputs !== null && this.#sealers.results !== null;
  }

  label(half: Half, labels: Labels): void {
    const sealed = this.#sealer(half).seal("labels", JSON.stringify(labels));
    this.#tables.write("replace into labels values (?, ?)", half, sealed);
  }

  labels(): Labels {
    const rows = this.#tables.read<{ name: Half; sealed: ArrayBuffer }>("select * from labels");
    const opened = rows.map(({ name, sealed }) =>
      this.#sealers[name]?.open("labels", new Uint8Array(sealed)),
    );
    return Object.assign({}, ...opened.map((text) => text && JSON.parse(text.toString())));
  }

  append(index: number, bytes: Uint8Array): void {
    this.#tables.write(
      "replace into inputs values (?, ?)",
      index,
      this.#sealer("inputs").seal(`${index}`, bytes),
    );
  }

  part(index: number): Uint8Array {
    if (this.#opened?.index === index) return this.#opened.bytes;
    const [row] = this.#tables.read<{ sealed: ArrayBuffer }>(
      "select sealed from inputs where part = ?",
      index,
    );
    const bytes = this.#sealer("inputs").open(`${index}`, new Uint8Array(row?.sealed ?? contentGone()));
    this.#opened = { index, bytes };
    return bytes;
  }

  file(size: number): PartedFile {
    return { size, partBytes: PART_BYTES, part: (index) => this.part(index) };
  }

  dropInputs(): void {
    this.#tables.write("delete from inputs");
    this.#tables.write("delete from labels where name = 'inputs'");
    this.#sealers.inputs = null;
    this.#opened = null;
  }

  /** Replaces whatever result the line had. */
  keepResult(line: number, kind: ResultKind, bytes: Uint8Array): void {
    this.dropResult(line);
    for (let piece = 0; piece * PIECE_BYTES < bytes.length; piece++) {
      const position = firstPosition(line) + piece;
      const plain = bytes.subarray(piece * PIECE_BYTES, (piece + 1) * PIECE_BYTES);
      const sealed = this.#sealer("results").seal(`${position}`, plain);
      this.#tables.write("insert into results values (?, ?, ?)", position, kind, sealed);
    }
  }

  dropResult(line: number): void {
    const range = [firstPosition(line), firstPosition(line + 1)];
    this.#tables.write("delete from results where position >= ? and position < ?", ...range);
  }

  dropResults(kind: ResultKind): void {
    this.#tables.write("delete from results where kind = ?", kind);
  }

  resultBytes(line: number): number {
    let size = 0;
    for (const piece of this.#pieces(null, firstPosition(line), firstPosition(line + 1)))
      size += piece.bytes.length;
    return size;
  }

  /** About a megabyte at a time. */
  results(kind: ResultKind | null, after: { line: number } | { position: number }): Piece[] {
    const pieces: Piece[] = [];
    let size = 0;
    const from = "line" in after ? firstPosition(after.line + 1) : after.position + 1;
    for (const piece of this.#pieces(kind, from, Number.MAX_SAFE_INTEGER)) {
      size += piece.bytes.length;
      if (pieces.push(piece) === PIECES_A_READ || size >= PIECE_BYTES) break;
    }
    return pieces;
  }

  /** A row at a time, since any of them may be large. */
  *#pieces(kind: ResultKind | null, from: number, to: number): Generator<Piece> {
    const query = `select position, sealed from results
      where position >= ? and position < ? and kind = coalesce(?, kind) order by position limit 1`;
    for (let next = from; ; ) {
      const [row] = this.#tables.read<{ position: number; sealed: ArrayBuffer }>(query, next, to, kind);
      if (!row) return;
      const { position, sealed } = row;
      const line = position % POSITIONS_A_LINE === 0 ? position / POSITIONS_A_LINE : null;
      yield { position, line, bytes: this.#sealer("results").open(`${position}`, new Uint8Array(sealed)) };
      next = position + 1;
    }
  }

  #sealer(half: Half): Sealer {
    return this.#sealers[half] ?? contentGone();
  }
}
