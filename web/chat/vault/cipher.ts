import * as z from "zod";

export const VAULT_VERSION = 1;
const ROUNDS = 600_000;
/** Room to raise the count, without letting a file keep the browser busy for minutes. */
const MAX_ROUNDS = 10_000_000;
const SALT_BYTES = 16;
const IV_BYTES = 12;

export type Bytes = Uint8Array<ArrayBuffer>;

/** What turns a passphrase into its key. None of it is secret. */
export interface Lock {
  rounds: number;
  salt: Bytes;
  /** A sealed null, which tells a wrong passphrase from damaged data. */
  check: Bytes;
}

export const Rounds = z.int().min(ROUNDS).max(MAX_ROUNDS);

const utf8 = (text: string) => new TextEncoder().encode(text);
const random = (length: number) => crypto.getRandomValues(new Uint8Array(length));

/** Seals JSON with AES-256-GCM, under a key that cannot be read out of the browser. */
export class Cipher {
  readonly lock: Lock;
  private readonly key: CryptoKey;

  private constructor(key: CryptoKey, lock: Lock) {
    [this.key, this.lock] = [key, lock];
  }

  static async create(passphrase: string): Promise<Cipher> {
    const settings = { rounds: ROUNDS, salt: random(SALT_BYTES) };
    const key = await derive(passphrase, settings);
    return new Cipher(key, { ...settings, check: await seal(key, "check", null) });
  }

  static async unlock(passphrase: string, lock: Lock): Promise<Cipher> {
    const cipher = new Cipher(await derive(passphrase, lock), lock);
    await cipher.open("check", lock.check).catch((cause) => {
      throw new Error("That is not the passphrase.", { cause });
    });
    return cipher;
  }

  /** It opens only under the same `place`, so that one record cannot pass for another. */
  seal(place: string, value: unknown): Promise<Bytes> {
    return seal(this.key, place, value);
  }

  async open(place: string, sealed: Bytes): Promise<unknown> {
    const [iv, data] = [sealed.subarray(0, IV_BYTES), sealed.subarray(IV_BYTES)];
    return JSON.parse(new TextDecoder().decode(await crypto.subtle.decrypt(gcm(place, iv), this.key, data)));
  }
}

function gcm(place: string, iv: Bytes): AesGcmParams {
  return { name: "AES-GCM", iv, additionalData: utf8(`waybill-chat ${VAULT_VERSION} ${place}`) };
}

async function seal(key: CryptoKey, place: string, value: unknown): Promise<Bytes> {
  const iv = random(IV_BYTES);
  const data = await crypto.subtle.encrypt(gcm(place, iv), key, utf8(JSON.stringify(value)));
  return new Uint8Array(await new Blob([iv, data]).arrayBuffer());
}

async function derive(passphrase: string, { salt, rounds }: Omit<Lock, "check">): Promise<CryptoKey> {
  // Keyboards differ in how they spell an accented letter.
  const secret = utf8(passphrase.normalize("NFKC"));
  const material = await crypto.subtle.importKey("raw", secret, "PBKDF2", false, ["deriveKey"]);
  const stretch = { name: "PBKDF2", hash: "SHA-256", salt, iterations: rounds };
  const aes = { name: "AES-GCM", length: 256 };
  return crypto.subtle.deriveKey(stretch, material, aes, false, ["encrypt", "decrypt"]);
}
