import { signedCallId, wrapSignature } from "../../../core/dialects/neutral/signatures.ts";
import { encryptedContent, itemId } from "../../../core/dialects/responses/ids.ts";
import { newChat, newId, newReply, withSettings } from "../../../web/chat/history/chat.ts";
import { Cipher, VAULT_VERSION } from "../../../web/chat/vault/cipher.ts";
import { writeExport } from "../../../web/chat/vault/file.ts";
import { record } from "../fixtures.ts";

record("signatures-1", () => async () => ({
  "signatures.json": {
    signed: wrapSignature({ issuer: "responses", data: "a:b+/=", id: "rs_1" }),
    redacted: wrapSignature({ issuer: "anthropic", data: "sealed", redacted: true }),
    call_id: signedCallId("call_1", { issuer: "gemini", data: "Ev+/" }),
    unsigned_item: { id: itemId("reasoning", "gen-1", 0), encrypted_content: encryptedContent(undefined) },
  },
}));

record("chat-1", () => async () => {
  const reply = { ...newReply("made-up/model"), text: "At noon.", ending: "stop" };
  const picture = { id: newId(), name: "quay.png", url: "data:image/png;base64,iVBORw0KGgo=" };
  const turn = {
    id: newId(),
    parentId: null,
    at: 1,
    text: "When is high tide?",
    pictureIds: [picture.id],
    replyIds: [reply.id],
  };
  const call = {
    ...{ id: newId(), replyId: reply.id, receiptId: "gen-1", receipt: null },
    ...{ reservedPico: "30", costPico: "20", mark: "signed", steps: [] },
  };
  const chat = withSettings(newChat({ models: [reply.model], capPico: "100" }), {
    title: "Tides",
    leafId: turn.id,
  });
  const named = (kind, more) => ({ kind, id: newId(), at: 1, name: `A ${kind}`, text: "Its text.", ...more });
  const items = [
    { ...chat, turns: [turn], replies: [reply], pictures: [picture], calls: [call] },
    ...[named("folder"), named("prompt"), named("answer", { model: reply.model })],
    { kind: "deleted", id: newId(), at: 1 },
  ];

  const cipher = await Cipher.create("made-up passphrase");
  const base64 = (bytes) => Buffer.from(bytes).toString("base64");
  const { rounds, salt, check } = cipher.lock;
  const records = { lock: { v: VAULT_VERSION, rounds, salt: base64(salt), check: base64(check) } };
  for (const item of items) records[item.id] = base64(await cipher.seal(item.id, item));
  return { "records.json": records, "export.json": await (await writeExport(cipher, items)).text() };
});
