import { createDecipheriv, pbkdf2Sync } from "node:crypto";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import {
  newChat,
  newId,
  newReply,
  roomOf,
  withCall,
  withReply,
  withSettings,
} from "../../web/chat/history/chat.ts";
import { fromFile, merge } from "../../web/chat/history/merge.ts";
import { Cipher } from "../../web/chat/vault/cipher.ts";
import { readExport, writeExport } from "../../web/chat/vault/file.ts";

const PASSPHRASE = "caf\u00e9 on the quay";

function asked(chat, text) {
  const reply = newReply("m");
  const turn = {
    id: newId(),
    parentId: chat.settings.leafId,
    at: 1,
    text,
    pictureIds: [],
    replyIds: [reply.id],
  };
  const call = {
    id: newId(),
    replyId: reply.id,
    receiptId: "gen-1",
    receipt: null,
    reservedPico: "30",
    costPico: null,
    mark: "pending",
    steps: [],
  };
  const lists = {
    turns: [...chat.turns, turn],
    replies: [...chat.replies, reply],
    calls: [...chat.calls, call],
  };
  return { ...withSettings(chat, { leafId: turn.id }), ...lists };
}

const begun = asked(newChat({ models: ["m"], capPico: "100" }), "First");

test("two tabs' versions of a chat merge, in either order, with every turn, setting and charge", () => {
  const settled = withCall(begun, begun.calls[0].id, { mark: "verified", costPico: "7" });
  const one = withSettings(asked(settled, "One"), { title: "Named" });
  const other = withSettings(asked(begun, "Other"), { system: "Be brief." });
  for (const merged of [merge(one, other), merge(other, one), merge(merge(one, other), begun)]) {
    expect(merged.turns.map(({ text }) => text).sort()).toEqual(["First", "One", "Other"]);
    expect(merged.settings).toMatchObject({ title: "Named", system: "Be brief." });
    expect(roomOf(merged)).toBe(100n - 7n - 30n - 30n);
  }
});

describe("a deletion", () => {
  const deleted = { kind: "deleted", id: begun.id, at: begun.setAt.leafId + 1 };
  const kinds = (chat) => [merge(deleted, chat).kind, merge(chat, deleted).kind];

  test("holds against an older version, and against a reply that grows in another tab", () => {
    const grown = { ...withReply(begun, begun.replies[0].id, { text: "More" }), at: deleted.at + 1 };
    expect([...kinds(begun), ...kinds(grown)]).toEqual(Array(4).fill("deleted"));
  });

  test("gives way to a later message, and to an import", () => {
    const later = asked({ ...begun, setAt: { leafId: deleted.at } }, "Second");
    expect([...kinds(later), ...kinds(fromFile(deleted, begun))]).toEqual(Array(4).fill("chat"));
  });
});

test("a tab that gave up on a call before its receipt had an id does not take that id away", () => {
  const gaveUp = withCall(begun, begun.calls[0].id, { mark: "unknown", receiptId: null });
  for (const merged of [merge(begun, gaveUp), merge(gaveUp, begun)])
    expect(merged.calls).toEqual(begun.calls);
});

test("a file cannot change the words under a verified mark, but can continue them under a lower one", () => {
  const [[call], [{ id }]] = [begun.calls, begun.replies];
  const ours = withReply(withCall(begun, call.id, { mark: "verified" }), id, { text: "Pay 5" });
  const imported = (...marks) => {
    const calls = [call, ...marks.map((mark) => ({ ...call, id: newId(), mark }))];
    const merged = merge(ours, fromFile(ours, { ...withReply(ours, id, { text: "Pay 500" }), calls }));
    return [merged.replies[0].text, ...merged.calls.map(({ mark }) => mark)];
  };
  expect(imported()).toEqual(["Pay 5", "verified"]);
  expect(imported("free")).toEqual(["Pay 5", "verified", "free"]);
  expect(imported("unknown")).toEqual(["Pay 500", "verified", "unknown"]);
});

describe("an export", () => {
  let cipher: Cipher;
  let text: string;
  beforeAll(async () => {
    cipher = await Cipher.create(PASSPHRASE);
    text = await (
      await writeExport(cipher, [withCall(begun, begun.calls[0].id, { mark: "verified" })])
    ).text();
  });
  const read = (contents, passphrase = PASSPHRASE) => readExport(new Blob([contents]), passphrase);
  const edited = (changes) => JSON.stringify({ ...JSON.parse(text), ...changes });

  test("opens with node:crypto, as docs/chat.md describes it", () => {
    const { rounds, salt, sealed } = JSON.parse(text);
    const bytes = Buffer.from(sealed, "base64");
    const key = pbkdf2Sync(PASSPHRASE, Buffer.from(salt, "base64"), rounds, 32, "sha256");
    const aes = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, 12));
    aes.setAAD(Buffer.from("waybill-chat 1 export")).setAuthTag(bytes.subarray(-16));
    expect(JSON.parse(Buffer.concat([aes.update(bytes.subarray(12, -16)), aes.final()]))[0].turns).toEqual(
      begun.turns,
    );
    expect(rounds).toBe(600_000);
  });

  test("is read with a BOM, CRLF and another spelling of an accent, and its marks are not believed", async () => {
    const [chat] = await read(`\ufeff\r\n${text.replaceAll("\n", "\r\n")}`, PASSPHRASE.normalize("NFD"));
    expect(chat).toMatchObject({ turns: begun.turns, calls: [{ mark: "unknown" }] });
  });

  test.each([
    ["The file is empty", () => "\n"],
    ["not a history", () => '{"chats": []}'],
    ["in UTF-8", () => Buffer.from(`\ufeff${text}`, "utf16le")],
    ["cut short", () => text.slice(0, -40)],
    ["in format 2", () => edited({ v: 2 })],
    ["rounds is not valid", () => edited({ rounds: 1e12 })],
    ["salt is not base64", () => edited({ salt: "?" })],
    ["contents have been changed", () => edited({ sealed: JSON.parse(text).check })],
    [
      "a turn comes before its parent",
      () => writeExport(cipher, [{ ...begun, turns: [{ ...begun.turns[0], parentId: begun.turns[0].id }] }]),
    ],
    [
      "url is not valid",
      () => writeExport(cipher, [{ ...begun, pictures: [{ id: newId(), name: "", url: "/planted" }] }]),
    ],
  ])("is refused with %j", async (words, contents) => {
    await expect(read(await contents())).rejects.toThrow(words);
  });

  test("that is too large is refused before it is read", async () => {
    await expect(readExport({ size: 256 * 2 ** 20 + 1 }, PASSPHRASE)).rejects.toThrow("limit of 256 MB");
  });

  test("with any other JSON in a field is refused in words", async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom("format", "v", "rounds", "salt", "check", "sealed"),
        fc.jsonValue(),
        async (name, value) => {
          await expect(read(edited({ [name]: [value] }))).rejects.toThrow(/^(The file|That) is /);
        },
      ),
      { seed: 8, numRuns: 60 },
    );
  });

  test("has a key that cannot be read out, and a record opens only under its own id", async () => {
    await expect(crypto.subtle.exportKey("raw", cipher.key)).rejects.toThrow("not extractable");
    const sealed = await cipher.seal("one", "words");
    expect(await cipher.open("one", sealed)).toBe("words");
    await expect(cipher.open("another", sealed)).rejects.toThrow();
  });
});
