import { createHash } from "node:crypto";
import { ed25519 } from "@noble/curves/ed25519.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { contradiction, findHead, HEADS_AN_ENTRY, headsEntry } from "../../core/audit/heads.ts";
import { DAY_MS } from "../../core/time.ts";
import { bundlePath, parseBundle } from "../../core/tlog/bundles.ts";
import { openRekorReply, proposedEntry } from "../../core/tlog/rekor.ts";
import { bundleOf, parseTilePath } from "../../core/tlog/tiles.ts";
import { Variables } from "../../core/variables.ts";
import { rekorLog } from "../support/rekor.ts";
import { cosigner } from "../support/witness.ts";

const SEEDED = { seed: 6, numRuns: 100 };
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

describe("audit heads", () => {
  const head = { chain: "acct_1", seq: 5, at: 10 * DAY_MS, hash: sha256("5") };
  const link = (seq) => ({ seq, hash: sha256(String(seq)) });

  test("are hidden as the manual says", () => {
    const mask = Buffer.from(sha256("waybill-audit-tag-v1\nsalt\nacct_1"), "hex");
    mask.writeBigUInt64BE(mask.readBigUInt64BE(16) ^ 5n, 16);
    mask.writeBigUInt64BE(mask.readBigUInt64BE(24) ^ 864_000_000n, 24);
    const hidden = mask.toString("hex") + sha256(`waybill-audit-head-v1\nsalt\nacct_1\n${head.hash}`);
    expect(headsEntry("salt", [head])).toMatchObject({ heads: [hidden], sha256: sha256(hidden) });
  });

  test("are found by their own chain's name alone", () => {
    const property = fc.property(fc.string(), fc.maxSafeNat(), fc.maxSafeNat(), (salt, seq, at) => {
      const entry = headsEntry(salt, [head, { ...head, chain: "acct_2", seq, at }]);
      expect(findHead(entry, "acct_2")).toMatchObject({ seq, at });
      expect(findHead(entry, "acct_3")).toBeNull();
    });
    fc.assert(property, SEEDED);
  });

  test("fill a bundle to under 10 MB", () => {
    const full = headsEntry("0".repeat(32), Array(HEADS_AN_ENTRY).fill(head));
    expect(256 * JSON.stringify(full).length).toBeLessThan(8_000_000);
  });

  test.each([
    [5, 11, null],
    [6, 11, null],
    [5, 9, "entry 5 was PURGED before it was old enough"],
    [6, 9, "entry 5 was PURGED before it was old enough"],
    [4, 9, null],
  ])("of day 10 allow for a purge up to entry %i of what is before day %i", (seq, day, fault) => {
    const logged = findHead(headsEntry("salt", [head]), "acct_1");
    const entries = [5, 6, 7].filter((place) => place > seq).map(link);
    expect(contradiction(logged, { checkpoint: link(seq), head: link(7) }, entries, day * DAY_MS)).toBe(
      fault,
    );
  });
});

test("a reader's bundles and their paths are the log's", () => {
  expect(bundlePath(1_234_067 * 256, 1_234_067 * 256 + 8)).toBe("entries/x001/x234/067.p/8");
  const entries = fc.array(fc.uint8Array({ maxLength: 600, size: "max" }), { minLength: 1 });
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 600 }), entries, (index, rest, some) => {
    const path = bundlePath(index * 256, index * 256 + rest);
    expect(parseTilePath(path)).toMatchObject({ index, width: Math.min(rest, 256), isBundle: true });
    expect(parseBundle(bundleOf(some)).map(String)).toEqual(some.map(String));
    expect(() => parseBundle(bundleOf(some).slice(0, -1))).toThrow("cut short");
  });
  fc.assert(property, SEEDED);
});

describe("Rekor's reply", () => {
  const rekor = rekorLog();
  const { secretKey, publicKey } = ed25519.keygen();
  function submit(words) {
    const text = Buffer.from(words);
    const signed = { text, publicKey, signature: ed25519.sign(text, secretKey) };
    return { signed, reply: rekor.read(rekor.add(JSON.parse(proposedEntry(signed))).id) };
  }
  const [{ signed, reply }, other] = [submit("ours\n"), submit("another\n")];

  test("opens only for its own checkpoint, under the pinned key", () => {
    expect(openRekorReply(reply, signed, rekor.der).entry.logIndex).toBe(1005);
    expect(() => openRekorReply(other.reply, signed, rekor.der)).toThrow("not of this checkpoint");
    expect(() => openRekorReply(reply, signed, rekorLog().der)).toThrow("pinned key");
  });

  test.each([
    ["time", (entry) => entry.integratedTime++, "timestamp"],
    [
      "timestamp",
      ({ verification }) => Object.assign(verification, { signedEntryTimestamp: "AAAA" }),
      "timestamp",
    ],
    ["path", (_, proof) => proof.hashes.reverse(), "inclusion proof"],
    ["index", (_, proof) => proof.logIndex--, "inclusion proof"],
    [
      "checkpoint",
      (_, proof) => Object.assign(proof, { checkpoint: `x${proof.checkpoint}` }),
      "checkpoint is not signed",
    ],
    ["shape", (entry) => delete entry.verification, "malformed"],
  ])("fails with a changed %s", (_, change, reason) => {
    const changed = structuredClone(reply);
    const [entry] = Object.values(changed);
    change(entry, entry.verification.inclusionProof);
    expect(() => openRekorReply(changed, signed, rekor.der)).toThrow(reason);
  });
});

test("the variables take keys as they are pasted, and nothing else", () => {
  const { LOG_WITNESSES, REKOR_PUBLIC_KEY } = Variables.shape;
  const [{ key }, { pem, der }] = [cosigner("one"), rekorLog()];
  for (const pasted of [pem, pem.replaceAll("\n", "\r\n"), pem.replaceAll("\n", "\\n")])
    expect(Buffer.from(REKOR_PUBLIC_KEY.parse(pasted))).toEqual(der);
  expect(REKOR_PUBLIC_KEY.safeParse(key).success).toBe(false);
  for (const wrong of [
    `https://w.example ${key}`,
    `${key} ${key}`,
    key.replace("one", "two"),
    `${key} w.example`,
  ])
    expect(LOG_WITNESSES.safeParse(wrong).error.message).toContain("waybill witness key");
});
