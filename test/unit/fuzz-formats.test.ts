// Each parser either reads a damaged input, or refuses it in the one way that its callers expect.
import { ed25519 } from "@noble/curves/ed25519.js";
import { describe, expect, test } from "vitest";
import { join, MalformedMessage } from "../../core/ohttp/bytes.ts";
import { keyConfig, readKeyList, writeKeyList } from "../../core/ohttp/key-config.ts";
import { paddedContent } from "../../core/ohttp/padding.ts";
import { readReply, readRequest } from "../../core/ohttp/read-binary.ts";
import { STREAM_END, writeReply, writeRequest, writeStreamHead } from "../../core/ohttp/write-binary.ts";
import { ProofError } from "../../core/proofs/report.ts";
import { redactFreeText, redactIdentifier, redactLine, redactText } from "../../core/redaction/text.ts";
import { parseBundle } from "../../core/tlog/bundles.ts";
import { checkpointText, openCheckpoint } from "../../core/tlog/checkpoint.ts";
import { formatKey, KEY_TYPES, parseKey, signatureLine, signedMessage } from "../../core/tlog/note.ts";
import { bundleOf } from "../../core/tlog/tiles.ts";
import {
  decodeToken,
  encodeTokenKey,
  fromText,
  modulusOf,
  tokenInput,
  toText,
} from "../../core/tokens/codec.ts";
import { readAuthorization, writeAuthorization } from "../../core/tokens/headers.ts";
import { damagedBytes, damagedText, fuzz, outcomeOf } from "../support/fuzz.ts";

const filled = (length, byte) => new Uint8Array(length).fill(byte);

/** Both outcomes must occur, or the edits are too strong or too weak to show anything. */
async function expectBoth(inputs, check) {
  expect(Object.keys(await fuzz(inputs, check)).sort()).toEqual(["read", "refused"]);
}

describe("binary HTTP:", () => {
  const fields = [
    ["content-type", "application/json"],
    ["x-a", "b"],
  ];
  const content = Buffer.from('{"model":"m"}');

  test("a request that is read has headers that can be sent, and is written back as itself", () => {
    const head = { method: "POST", scheme: "https", authority: "a.example", path: "/v1/models?a=b", fields };
    return expectBoth(damagedBytes([join(writeRequest(head, content))]), (bytes) =>
      outcomeOf(MalformedMessage, async () => {
        const request = await readRequest([bytes]);
        expect(() => new Headers(request.fields)).not.toThrow();
        expect(await readRequest(writeRequest(request, request.content))).toEqual(request);
      }),
    );
  });

  test("a reply that is read has no more content than its message", () => {
    const head = { status: 200, fields };
    const samples = [
      writeReply(head, content),
      [...writeStreamHead(head), paddedContent(content), STREAM_END],
    ];
    return expectBoth(damagedBytes(samples.map((pieces) => join(pieces))), (bytes) =>
      outcomeOf(MalformedMessage, async () => {
        let size = 0;
        for await (const piece of (await readReply([bytes])).content) size += piece.length;
        expect(size).toBeLessThan(bytes.length);
      }),
    );
  });

  test("a list of keys gives only whole keys", () => {
    const list = writeKeyList([keyConfig(1, filled(32, 7)), keyConfig(2, filled(32, 9))]);
    return expectBoth(damagedBytes([list]), (bytes) =>
      outcomeOf(MalformedMessage, () => {
        for (const { publicKey } of readKeyList(bytes)) expect(publicKey).toHaveLength(32);
      }),
    );
  });
});

describe("tokens:", () => {
  const token = join([tokenInput(filled(32, 1), filled(32, 2)), filled(256, 3)]);

  test("what is read from a header has every part at its length", () =>
    expectBoth(damagedText([writeAuthorization([toText(token), toText(token)])]), (header) => {
      const read = (readAuthorization(header) ?? []).flatMap(
        (text) => decodeToken(fromText(text) ?? []) ?? [],
      );
      for (const parts of read)
        expect(Object.values(parts).map(({ length }) => length)).toEqual([98, 32, 32, 256]);
      return read.length > 0 ? "read" : "refused";
    }));

  test("a key is read only if it is exactly what its modulus is written as", () =>
    expectBoth(damagedBytes([encodeTokenKey(filled(256, 0xc1))]), (bytes) => {
      const modulus = modulusOf(bytes);
      if (modulus) expect(encodeTokenKey(modulus)).toEqual(bytes);
      return modulus ? "read" : "refused";
    }));
});

describe("the log:", () => {
  const secret = filled(32, 5);
  const key = { name: "log.example", type: KEY_TYPES.signature, publicKey: ed25519.getPublicKey(secret) };
  const head = { origin: key.name, size: 300, root: filled(32, 8) };
  const text = checkpointText(head);
  const own = signatureLine(key, ed25519.sign(signedMessage(text, null), secret), null);
  const another = signatureLine({ ...key, name: "witness.example" }, filled(64, 6), 1_700_000_000);

  test("a checkpoint that still opens says what was signed", () =>
    expectBoth(damagedText([`${text}\n${own}${another}`]), (note) =>
      outcomeOf(ProofError, () => expect(openCheckpoint(note, key)).toMatchObject(head)),
    ));

  test("a key that is still read is the same key", async () => {
    const outcomes = await fuzz(damagedText([formatKey(key)]), (typed) =>
      outcomeOf(ProofError, () => expect(parseKey(typed, key.type)).toEqual(key)),
    );
    expect(outcomes.refused).toBeGreaterThan(0);
  });

  test("a bundle that is read is written back as itself", () =>
    expectBoth(damagedBytes([bundleOf([filled(20, 1), filled(0, 0), filled(40, 2)])]), (bytes) =>
      outcomeOf(ProofError, () =>
        expect(Array.from(bundleOf(parseBundle(bytes)))).toEqual(Array.from(bytes)),
      ),
    ));
});

describe("redaction:", () => {
  const samples = [
    '{"password": "a b", "nested": {"api_key": ["c", "d"]}, "kept": 1}',
    "secret: |\n  first\n  second\nnext: kept\n```\ntoken=e\n```",
    "curl -H 'Authorization: Bearer abcdefgh' https://user:pass@a.example/?token=f --password g",
    "-----BEGIN PRIVATE KEY-----\nMIIabc\n-----END PRIVATE KEY-----",
  ];
  // Built at run time, so that no scanner takes this file for a leak.
  const secret = `ghp_${"aB3".repeat(12)}`;

  test.each(Object.entries({ redactText, redactFreeText, redactLine, redactIdentifier }))(
    "%s takes a token out, whatever comes before it",
    async (_, redact) => {
      const outcomes = await fuzz(damagedText(samples), (text) => {
        const shown = redact(`${text} ${secret}`);
        expect([shown.includes(secret.slice(0, 12)), shown.isWellFormed()]).toEqual([false, true]);
        return shown.includes("[redacted]") ? "taken" : "cut off";
      });
      expect(outcomes.taken).toBeGreaterThan(0);
    },
  );
});
