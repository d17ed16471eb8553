import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { getTableName } from "drizzle-orm";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { decrypterFor, encrypterFor } from "../../cli/backup/age-keys.ts";
import { checkArchive, readArchive, writeArchive } from "../../cli/backup/archive.ts";
import { mayBeSealed } from "../../cli/backup/dump.ts";
import { UserError } from "../../cli/user-error.ts";
import { secretIdOf } from "../../core/keyring/secret.ts";
import { SEALED } from "../../db/queries/keyring.ts";
import { newVault } from "../support/backup.ts";

const dir = mkdtempSync(join(tmpdir(), "waybill-backup-"));
afterAll(() => rmSync(dir, { recursive: true }));
const vault = await newVault(dir);
const decrypter = await decrypterFor(vault.identity);
const SEEDED = { seed: Number(process.env.SEED ?? 1), numRuns: 25 };

const HEADER = {
  waybill_backup: 1,
  taken_at: "2026-01-05T00:00:00.000Z",
  migration: "m",
  secret_ids: [],
  accounts: [],
};
const linesOf = (...values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
const textOf = (rows) =>
  linesOf(HEADER, { table: "t", columns: ["a"] }, ...rows, { rows: rows.length, sequences: {} });

async function rowsIn(file, opener = decrypter) {
  const rows = [];
  for await (const part of readArchive(file, opener))
    rows.push(...(part.rows ?? []).map((row) => JSON.parse(row)));
  return rows;
}

function fileOf(contents) {
  const file = vault.newFile();
  writeFileSync(file, contents);
  return file;
}

test("any text comes back as it went in", async () => {
  const value = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom(null, "\u2028", "\r\n", "é".repeat(40_000)),
  );
  const check = async (rows) => {
    expect(await rowsIn(await vault.holding(textOf(rows)))).toEqual(rows);
  };
  await fc.assert(fc.asyncProperty(fc.array(fc.tuple(value)), check), SEEDED);
});

test("a cut or a changed bit, anywhere, is refused in words", async () => {
  const whole = readFileSync(await vault.holding(textOf([[randomBytes(150_000).toString("base64")]])));
  // Age's chunks are 64 KiB, and a cut between two leaves each one whole.
  const chunkEnd = whole.indexOf("\n", whole.indexOf("\n---") + 1) + 1 + 16 + 65_552;
  const place = fc.oneof(fc.nat(300), fc.nat(whole.length - 1), fc.constant(chunkEnd));
  const check = async (at, isCut) => {
    const damaged = Buffer.from(isCut ? whole.subarray(0, at) : whole);
    if (!isCut) damaged[at] ^= 1;
    await expect(checkArchive(fileOf(damaged), decrypter)).rejects.toBeInstanceOf(UserError);
  };
  await fc.assert(fc.asyncProperty(place, fc.boolean(), check), SEEDED);
});

test.each([
  ["it has no end", linesOf(HEADER, { table: "t", columns: ["a"] }, ["1"])],
  ["rows are missing", linesOf(HEADER, { rows: 1, sequences: {} })],
  ["it goes on after its end", `${textOf([])}["1"]\n`],
  ["neither a row nor", linesOf(HEADER, ["1"])],
  ["format of a later release", linesOf({ waybill_backup: 2 })],
  ["is not a backup", "Dear diary\n"],
])("well-encrypted text is refused: %s", async (words, text) => {
  await expect(checkArchive(await vault.holding(text), decrypter)).rejects.toThrow(words);
});

test("a source that fails leaves no file", async () => {
  async function* failing() {
    yield linesOf(HEADER);
    throw new Error("connection reset");
  }
  const before = readdirSync(dir);
  await expect(
    writeArchive(vault.newFile(), await encrypterFor([vault.recipient]), failing()),
  ).rejects.toThrow("no backup was made: connection reset");
  expect(readdirSync(dir)).toEqual(before);
});

test("the source is read no faster than the file is written", async () => {
  const file = vault.newFile();
  let [given, furthestAhead] = [0, 0];
  async function* noise() {
    for (; given < 8_000_000; given += 100_000) {
      furthestAhead = Math.max(furthestAhead, given - statSync(`${file}.partial`).size);
      yield randomBytes(100_000);
    }
  }
  await writeArchive(file, await encrypterFor([vault.recipient]), noise());
  expect(furthestAhead).toBeLessThan(3_000_000);
});

describe("an identity's file", () => {
  const key = readFileSync(vault.identity, "utf8").split("\n")[1];

  test("opens with a BOM, CRLF, blank lines and in lower case", async () => {
    const saved = fileOf(`\uFEFF# mine\r\n\r\n  ${key.toLowerCase()}\r\n`);
    expect(await rowsIn(await vault.holding(textOf([["1"]])), await decrypterFor(saved))).toEqual([["1"]]);
  });

  test("is refused by its line, which is never quoted", async () => {
    const file = fileOf(`# mine\n${key.slice(0, -1)}\n`);
    await expect(decrypterFor(file)).rejects.toThrow(
      new UserError(`${file}, line 2, is not an age identity, which starts with AGE-SECRET-KEY-.`),
    );
    await expect(decrypterFor(fileOf(vault.recipient))).rejects.toThrow("line 1");
    await expect(encrypterFor([key])).rejects.toThrow(/^give the file that has the identity[^-]*$/);
    await expect(encrypterFor([vault.recipient.slice(0, -1)])).rejects.toThrow("copied whole");
  });
});

const hasAge = spawnSync("age", ["--version"]).status === 0;

describe.skipIf(!hasAge)("with the `age` program, if it is on the path", () => {
  test("it opens what we write", async () => {
    const file = await vault.holding(textOf([["1"]]));
    expect(gunzipSync(execFileSync("age", ["-d", "-i", vault.identity, file])).toString()).toBe(
      textOf([["1"]]),
    );
  });

  test("we open what it writes, to a key of its own making", async () => {
    const identity = fileOf(execFileSync("age-keygen", { stdio: "pipe" }));
    const file = fileOf(execFileSync("age", ["-e", "-i", identity], { input: gzipSync(textOf([["2"]])) }));
    expect(await rowsIn(file, await decrypterFor(identity))).toEqual([["2"]]);
    await expect(rowsIn(file)).rejects.toThrow("encrypted to another");
  });
});

test("a backup looks for secrets' ids in every column that the reseal job does", () => {
  const columns = Object.values(SEALED).map(({ column }) => [getTableName(column.table), column.name]);
  expect(columns.filter(([table, name]) => !mayBeSealed(table, name))).toEqual([]);
});

test("a secret's id is the one that stored values have", () => {
  // `openssl kdf -keylen 36 -kdfopt digest:SHA256 -kdfopt key:abc -kdfopt 'info:waybill envelope v1' HKDF`
  expect(secretIdOf("abc")).toBe("1989a023");
});
