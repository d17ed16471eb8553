// Runs one published example through the gateway's own codec and RSA, inside workerd.
import {
  decodeRequest,
  decodeToken,
  encodeChallenge,
  encodeRequest,
  encodeTokenKey,
  keyIdOf,
  modulusOf,
  tokenInput,
  toText,
} from "../../core/tokens/codec.ts";
import { writeChallenge } from "../../core/tokens/headers.ts";
import { PrivateKey, PublicKey } from "../../services/tokens/rsa.ts";

const bytes = (hex) => Uint8Array.fromHex(hex);
const text = (hex) => new TextDecoder().decode(bytes(hex));

async function issue({ skS, pkS, token_challenge, nonce, token_request, token }) {
  const [modulus, keyId] = [modulusOf(bytes(pkS)), keyIdOf(bytes(pkS))];
  const publicKey = new PublicKey(modulus);
  const secret = new PrivateKey(text(skS).replace(/-----.*-----|\s/g, ""));
  const { blinded } = decodeRequest(bytes(token_request));
  const flipped = bytes(token).map((byte, at) => byte ^ (at === 20 ? 1 : 0));
  return {
    pkS: encodeTokenKey(modulus).toHex(),
    token_request: encodeRequest(keyId, blinded).toHex(),
    token_response: (await secret.blindSign(blinded, publicKey)).toHex(),
    input: tokenInput(bytes(nonce), keyId, bytes(token_challenge)).toHex(),
    verdicts: [
      await publicKey.verifies(decodeToken(bytes(token))),
      await publicKey.verifies(decodeToken(flipped)),
    ],
  };
}

function redeem({ issuer_name, redemption_context, origin_info, nonce, token_key_id }) {
  const challenge = encodeChallenge(text(issuer_name), bytes(redemption_context), text(origin_info));
  return tokenInput(bytes(nonce), bytes(token_key_id), challenge).toHex();
}

export default {
  async fetch(request) {
    const example = await request.json();
    if (example.challenge)
      return Response.json(writeChallenge(toText(bytes(example.key)), bytes(example.challenge)));
    return Response.json(example.skS ? await issue(example) : redeem(example));
  },
};
