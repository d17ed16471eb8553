// Runs in workerd. It is sent a published example, and gives what our code makes of each step of it.
import { AEAD_AES_128_GCM, CipherSuite, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "hpke";
import { ByteReader, join } from "../../core/ohttp/bytes.ts";
import { sealChunk, sealToEnd } from "../../core/ohttp/chunks.ts";
import { newSender, openReply, openRequest, replyCipher, SUITE } from "../../core/ohttp/encapsulation.ts";
import { readKeyList } from "../../core/ohttp/key-config.ts";
import { CHUNKED, WHOLE } from "../../core/ohttp/protocol.ts";
import { readReply, readRequest } from "../../core/ohttp/read-binary.ts";
import { writeRequest } from "../../core/ohttp/write-binary.ts";

const bytes = (hex) => Uint8Array.fromHex(hex);
const text = (content) => new TextDecoder().decode(content);

async function pairOf(secret, publicKey) {
  return {
    privateKey: await SUITE.DeserializePrivateKey(bytes(secret)),
    publicKey: await SUITE.DeserializePublicKey(publicKey),
  };
}

async function exchange(example) {
  const format = example.encapsulated_request_parts ? CHUNKED : WHOLE;
  const config = bytes(example.key_config);
  const [key] = readKeyList(join([Uint8Array.of(0, config.length), config]));
  const ephemeral = await pairOf(
    example.client_ephemeral_secret_key,
    bytes(example.client_ephemeral_public_key),
  );
  const kem = () => ({ ...KEM_DHKEM_X25519_HKDF_SHA256(), GenerateKeyPair: async () => ephemeral });
  const client = await newSender(new CipherSuite(kem, KDF_HKDF_SHA256, AEAD_AES_128_GCM), format, key);
  const ownRequest = await client.seal(bytes(example.request));

  const keys = [{ ...key, pair: await pairOf(example.gateway_secret_key, key.publicKey) }];
  const open = (body) => openRequest(format, keys, new ByteReader([body]));
  const gateway = await open(bytes(example.encapsulated_request));
  const sent = bytes(example.encapsulated_response);
  const nonce = sent.subarray(0, 16);
  const seal = await replyCipher(gateway.exchange, nonce, "Seal");
  const response = bytes(example.response);
  // The chunked example cuts its reply after the first byte, and its final chunk is empty.
  const sealed = format.isChunked
    ? [
        ...(await sealChunk(seal, response.subarray(0, 1))),
        ...(await sealChunk(seal, response.subarray(1))),
        ...(await sealToEnd(format, seal, new Uint8Array())),
      ]
    : await sealToEnd(format, seal, response);
  return {
    ownRequest: ownRequest.toHex(),
    ownRequestOpened: join((await open(ownRequest)).message).toHex(),
    request: join(gateway.message).toHex(),
    encapsulated_response: join([nonce, ...sealed]).toHex(),
    response: join(await Array.fromAsync(openReply(client.exchange, new ByteReader([sent])))).toHex(),
  };
}

async function binary({ name, hex }) {
  if (name.includes("response")) {
    const { content, ...head } = await readReply([bytes(hex)]);
    return { ...head, content: text(join(await Array.fromAsync(content))) };
  }
  const { content, ...head } = await readRequest([bytes(hex)]);
  return { ...head, content: text(content), written: join(writeRequest(head, content)).toHex() };
}

export default {
  async fetch(request) {
    const example = await request.json();
    return Response.json(await (example.hex ? binary(example) : exchange(example)));
  },
};
