import { Buffer } from "node:buffer";
import { fail } from "../../core/errors.ts";
import { deriveFrom } from "../../core/keyring/secret.ts";
import type { Config } from "../../core/variables.ts";
import type { SealedKind } from "../../db/queries/keyring.ts";
import { decrypt, encrypt } from "./aead.ts";

// A sealed value is `v1.<secret id>.<nonce>.<ciphertext and tag>`: AES-256-GCM under a key derived
// from APP_SECRET. The id says which secret sealed it, so that two can be in use during a rotation.

const VERSION = "v1";

type Secrets = Pick<Config, "APP_SECRET" | "APP_SECRET_PREVIOUS">;

/** Where a value belongs. It is authenticated, so a value copied to another row does not open. */
interface Place {
  kind: SealedKind;
  id: string;
}

function boundTo({ kind, id }: Place): string {
  return `${VERSION} ${kind} ${id}`;
}

export function seal(secrets: Secrets, place: Place, plaintext: string): string {
  const { key, id } = deriveFrom(secrets.APP_SECRET);
  const [nonce, ...sealed] = encrypt(key, boundTo(place), plaintext);
  return [VERSION, id, nonce.toString("base64url"), Buffer.concat(sealed).toString("base64url")].join(".");
}

export function unseal(secrets: Secrets, place: Place, envelope: string): string {
  const [version, id, nonce = "", body = ""] = envelope.split(".");
  const known = [secrets.APP_SECRET, secrets.APP_SECRET_PREVIOUS ?? []].flat().map(deriveFrom);
  const secret = known.find((candidate) => candidate.id === id);
  if (version !== VERSION || !secret) {
    const message =
      "APP_SECRET is not the secret that this database's keys were sealed with. Restore it, or set the old one as APP_SECRET_PREVIOUS.";
    return fail("misconfigured", message);
  }
  const sealed = Buffer.from(body, "base64url");
  return decrypt(secret.key, boundTo(place), Buffer.from(nonce, "base64url"), sealed).toString("utf8");
}

/** How every value that is sealed under the present secret begins. */
export function currentPrefix(secrets: Secrets): string {
  return `${VERSION}.${deriveFrom(secrets.APP_SECRET).id}.`;
}
