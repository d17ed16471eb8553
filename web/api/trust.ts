import { KeySet, type Trust } from "../../core/proofs/formats.ts";
import { inShape } from "../../core/proofs/saved.ts";
import { publicApi } from "./client.ts";

/** What every check in the browser relies on. */
export async function gatewayKeys(): Promise<Trust> {
  const [keys, logKey] = await Promise.all([
    publicApi("GET /.well-known/jwks.json"),
    publicApi.raw("GET /tlog/key").then((reply) => reply.text()),
  ]);
  return { keys: inShape(KeySet, keys, "The key set"), logKey: logKey.trim() };
}
