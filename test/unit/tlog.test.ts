import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalJson } from "../../core/json/canonical.ts";
import { ProofError } from "../../core/proofs/report.ts";
import { openCheckpoint } from "../../core/tlog/checkpoint.ts";
import {
  consistencyRanges,
  inclusionRanges,
  isConsistent,
  isIncluded,
  leafHash,
} from "../../core/tlog/merkle.ts";
import { KEY_TYPES, parseKey, parseNote, signatureBy, signedMessage } from "../../core/tlog/note.ts";
import { buildTree, parseTilePath, TiledTree, tilesFor } from "../../core/tlog/tiles.ts";
import { forAll } from "../support/random.ts";
import { hasVectors, listVectors, readVector } from "../support/vectors.ts";

const vector = (path) => JSON.parse(readVector(path));
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const bytes = (base64) => Buffer.from(base64 ?? "", "base64");
const logKey = (text) => parseKey(text, KEY_TYPES.signature);

describe.skipIf(!hasVectors)("the public vectors", () => {
  const leaves = () =>
    vector("merkle/rfc6962-tree.json").leaf_inputs.map((leaf) => leafHash(Buffer.from(leaf, "hex")));
  const hashesOf = (ranges) =>
    ranges.map((range) => hex(new TiledTree(buildTree(leaves()).tiles).hashOf(range)));

  test("RFC 6962 roots", () => {
    const roots = vector("merkle/rfc6962-tree.json").root_by_tree_size;
    expect(roots.map((_, size) => hex(buildTree(leaves().slice(0, size)).root))).toEqual(roots);
  });

  test("RFC 6962 inclusion proofs, checked and made", () => {
    const cases = vector("merkle/rfc6962-inclusion.json");
    expect(cases).toHaveLength(25);
    for (const { file, leafIdx, treeSize, root, leafHash, proof, wantErr } of cases) {
      const path = (proof ?? []).map(bytes);
      expect(isIncluded(bytes(leafHash), leafIdx, path, { size: treeSize, root: bytes(root) }), file).toBe(
        !wantErr,
      );
      if (!wantErr) expect(hashesOf(inclusionRanges(leafIdx, treeSize)), file).toEqual(path.map(hex));
    }
  });

  test("RFC 6962 consistency proofs, checked and made", () => {
    const cases = vector("merkle/rfc6962-consistency.json");
    expect(cases).toHaveLength(29);
    for (const { file, size1, size2, root1, root2, proof, wantErr } of cases) {
      const path = (proof ?? []).map(bytes);
      const [older, newer] = [
        { size: size1, root: bytes(root1) },
        { size: size2, root: bytes(root2) },
      ];
      expect(isConsistent(older, newer, path), file).toBe(!wantErr);
      if (!wantErr) expect(hashesOf(consistencyRanges(size1, size2)), file).toEqual(path.map(hex));
    }
  });

  test("signed notes and checkpoints", () => {
    const example = vector("signed-note/c2sp-signed-note.json");
    expect(signatureBy(parseNote(example.note), logKey(example.verifier_key))).toMatchObject({ time: null });
    const go = vector("signed-note/go-sumdb-checkpoint.json");
    expect(openCheckpoint(go.note, logKey(go.verifier_key))).toMatchObject({
      origin: "go.sum database tree",
      size: 6476701,
    });
    expect(() => openCheckpoint(go.note, logKey(example.verifier_key))).toThrow("not signed by this key");
  });

  test("cosignatures", () => {
    const { note, log_verifier_key, witness_verifier_key } = vector("signed-note/cosigned-checkpoint.json");
    const opened = openCheckpoint(note, logKey(log_verifier_key));
    expect(signatureBy(opened.note, parseKey(witness_verifier_key, KEY_TYPES.cosignature)).time).toBe(
      0x6a122120,
    );
    const format = vector("signed-note/c2sp-cosignature-format.json");
    const message = signedMessage(parseNote(format.cosigned_checkpoint).text, 1679315147);
    expect(Buffer.from(message).toString()).toBe(format.signed_message);
  });

  test("a checkpoint with any character changed is refused, with a reason", () => {
    const { note, verifier_key } = vector("signed-note/go-sumdb-checkpoint.json");
    forAll([fc.nat(note.length - 1), fc.string({ unit: "binary-ascii", maxLength: 1 })], (at, char) => {
      fc.pre(char !== note[at]);
      expect(() =>
        openCheckpoint(note.slice(0, at) + char + note.slice(at + 1), logKey(verifier_key)),
      ).toThrow(ProofError);
    });
  });

  test("RFC 8785", () => {
    const names = listVectors("jcs/input");
    expect(names).toHaveLength(6);
    for (const name of names)
      expect(canonicalJson(vector(`jcs/input/${name}`))).toBe(readVector(`jcs/output/${name}`));
    for (const [bits, text] of readVector("jcs/numbers.csv")
      .trim()
      .split(/\r?\n/)
      .map((line) => line.split(",")))
      expect(canonicalJson([Buffer.from(bits.padStart(16, "0"), "hex").readDoubleBE()])).toBe(`[${text}]`);
  });
});

describe("a tree of three levels of tiles, grown in uneven steps", () => {
  const SIZE = 70_000;
  const sha256 = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest();
  const leaves = Array.from({ length: SIZE }, (_, index) => sha256(Buffer.from(`\0${index}`)));
  const stored = new Map();
  const nameOf = ({ level, index }) => `${level}/${index}`;
  /** Has only the tiles that `tilesFor` names. */
  const treeFor = (ranges) => new TiledTree(tilesFor(ranges).map((id) => stored.get(nameOf(id))));
  const hashesOf = (ranges) => ranges.map((range) => treeFor(ranges).hashOf(range));
  const headOf = (size) => ({ size, root: hashesOf([[0, size]])[0] });

  let size = 0;
  for (const next of [1, 255, 256, 257, 1000, 65_535, 65_536, 65_537, SIZE]) {
    for (const tile of treeFor([[0, size]]).append(size, leaves.slice(size, next)))
      stored.set(nameOf(tile), tile);
    size = next;
  }

  test("has the tiles that the specification counts, and the root that pairing its leaves gives", () => {
    const widths = (level) =>
      [...stored.values()].filter((tile) => tile.level === level).map(({ hashes }) => hashes.length / 32);
    expect([widths(0), widths(1), widths(2)]).toEqual([[...Array(273).fill(256), 112], [256, 17], [1]]);
    let row = leaves;
    while (row.length > 1)
      row = row.flatMap((left, at) =>
        at % 2 ? [] : [row[at + 1] ? sha256(Buffer.of(1), left, row[at + 1]) : left],
      );
    expect(hex(headOf(SIZE).root)).toBe(hex(row[0]));
  });

  test("proves any leaf and any earlier size from a few tiles, and nothing else with the same proof", () => {
    const sizes = fc.oneof(
      fc.integer({ min: 1, max: SIZE }),
      fc.constantFrom(1, 256, 512, 65_536, 65_792, SIZE),
    );
    forAll(
      [sizes, sizes],
      (a, b) => {
        const [older, newer] = [headOf(Math.min(a, b)), headOf(Math.max(a, b))];
        const index = older.size - 1;
        const ranges = inclusionRanges(index, newer.size);
        const [path, proof] = [hashesOf(ranges), hashesOf(consistencyRanges(older.size, newer.size))];
        expect(tilesFor(ranges).length).toBeLessThanOrEqual(5);
        expect([isIncluded(leaves[index], index, path, newer), isConsistent(older, newer, proof)]).toEqual([
          true,
          true,
        ]);
        expect(isIncluded(leaves[index], index + 1, path, newer)).toBe(false);
        expect(isConsistent({ ...older, root: sha256(older.root) }, newer, proof)).toBe(false);
      },
      100,
    );
  });
});

test.each([
  ["0/000", { level: 0, index: 0, width: 256, isBundle: false }],
  ["2/x001/x234/067.p/8", { level: 2, index: 1234067, width: 8, isBundle: false }],
  ["entries/x001/000.p/255", { level: 0, index: 1000, width: 255, isBundle: true }],
  ...["0/0", "00/000", "0/x000/001", "0/001/002", "0/000.p/0", "0/000.p/256", "0/000.p/01"].map((path) => [
    path,
    null,
  ]),
])("the tile path %s", (path, tile) => expect(parseTilePath(path)).toEqual(tile));
