// An Oblivious HTTP client that shares no code with ours: @hpke/core, bhttp-js and Node's crypto.
import { createDecipheriv, hkdfSync } from "node:crypto";
import { Aes128Gcm, CipherSuite, DhkemX25519HkdfSha256, HkdfSha256 } from "@hpke/core";
import { BHttpDecoder, BHttpEncoder } from "bhttp-js";

const suite = new CipherSuite({
  kem: new DhkemX25519HkdfSha256(),
  kdf: new HkdfSha256(),
  aead: new Aes128Gcm(),
});
const bufferOf = (bytes) => new Uint8Array(bytes).buffer;
const NONE = Buffer.alloc(0);
const FINAL = Buffer.from("final");

/** The bare configurations of an `application/ohttp-keys`. */
export async function peerKeys(url) {
  const list = Buffer.from(await (await fetch(url)).arrayBuffer());
  const configs = [];
  for (let at = 0; at < list.length; at += 2 + configs.at(-1).length)
    configs.push(list.subarray(at + 2, at + 2 + list.readUInt16BE(at)));
  return configs;
}

/** `request` is a Request, or the bytes of one. With `chunkBytes` it is sent in chunks of that size. */
export async function peerRequest(config, request, chunkBytes = 0) {
  const message = Buffer.from(
    request instanceof Request ? await new BHttpEncoder().encodeRequest(request) : request,
  );
  const label = chunkBytes ? "message/bhttp chunked" : "message/bhttp";
  const header = Buffer.concat([config.subarray(0, 3), config.subarray(37, 41)]);
  const sender = await suite.createSenderContext({
    recipientPublicKey: await suite.kem.deserializePublicKey(bufferOf(config.subarray(3, 35))),
    info: bufferOf(Buffer.concat([Buffer.from(`${label} request\0`), header])),
  });
  const seal = async (bytes, aad) => Buffer.from(await sender.seal(bufferOf(bytes), bufferOf(aad)));
  const enc = Buffer.from(sender.enc);
  const parts = [header, enc];
  for (let at = 0; chunkBytes && at < message.length; at += chunkBytes) {
    const sealed = await seal(message.subarray(at, at + chunkBytes), NONE);
    parts.push(Buffer.of(0x40 | (sealed.length >> 8), sealed.length), sealed);
  }
  parts.push(...(chunkBytes ? [Buffer.of(0), await seal(NONE, FINAL)] : [await seal(message, NONE)]));
  const type = chunkBytes ? "message/ohttp-chunked" : "message/ohttp";

  /** Gives the inner reply, and the sizes of the chunks that held it. */
  async function open(outer) {
    if (outer.status !== 200 || outer.headers.get("content-type") !== `${type}-res`)
      throw new Error(`not encapsulated: ${outer.status} ${await outer.text()}`);
    const bytes = Buffer.from(await outer.arrayBuffer());
    const secret = Buffer.from(await sender.export(bufferOf(Buffer.from(`${label} response`)), 16));
    const salt = Buffer.concat([enc, bytes.subarray(0, 16)]);
    const derive = (info, size) => Buffer.from(hkdfSync("sha256", secret, salt, info, size));
    const chunks = [];
    const unseal = (sealed, aad) => {
      const nonce = derive("nonce", 12);
      nonce.writeInt32BE(nonce.readInt32BE(8) ^ chunks.length, 8);
      const cipher = createDecipheriv("aes-128-gcm", derive("key", 16), nonce);
      cipher.setAAD(aad).setAuthTag(sealed.subarray(-16));
      chunks.push(Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]));
    };
    let at = 16;
    while (chunkBytes && bytes[at] !== 0) {
      const width = 1 << (bytes[at] >> 6);
      const length = bytes.readUIntBE(at, width) % 2 ** (8 * width - 2);
      unseal(bytes.subarray(at + width, at + width + length), NONE);
      at += width + length;
    }
    unseal(bytes.subarray(chunkBytes ? at + 1 : at), chunkBytes ? FINAL : NONE);
    const response = new BHttpDecoder().decodeResponse(new Uint8Array(Buffer.concat(chunks)));
    return { response, sizes: chunks.map(({ length }) => length) };
  }

  const body = Buffer.concat(parts);
  const post = (url, headers = {}, sent = body) =>
    fetch(url, { method: "POST", headers: { "content-type": `${type}-req`, ...headers }, body: sent });
  return { body, enc, post, open };
}
