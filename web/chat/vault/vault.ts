import { entries, get, set } from "idb-keyval";
import { merge } from "../history/merge.ts";
import { Item } from "../history/shapes.ts";
import { type Bytes, Cipher, type Lock, VAULT_VERSION } from "./cipher.ts";
import { exclusively, hasVault, LOCK, NoVault, newRecords, records } from "./database.ts";

/** The history at rest: a lock, and a sealed record for each item under its random id. */
export class Vault {
  readonly cipher: Cipher;

  private constructor(cipher: Cipher) {
    this.cipher = cipher;
  }

  static async create(passphrase: string): Promise<Vault> {
    const cipher = await Cipher.create(passphrase);
    await exclusively(async () => {
      if (await hasVault()) throw new Error("Another tab has turned the history on. Unlock it instead.");
      await set(LOCK, { v: VAULT_VERSION, ...cipher.lock }, newRecords);
    });
    return new Vault(cipher);
  }

  static async unlock(passphrase: string): Promise<Vault> {
    return new Vault(await Cipher.unlock(passphrase, await storedLock()));
  }

  /** A record that does not open is counted, and left as it is. */
  async readAll(): Promise<{ items: Item[]; damaged: number }> {
    const stored = (await entries<string, Bytes>(records)).filter(([id]) => id !== LOCK);
    const opened = await Promise.all(stored.map(([id, sealed]) => this.open(id, sealed)));
    const items = opened.filter((item) => item !== undefined);
    return { items, damaged: stored.length - items.length };
  }

  async read(id: string): Promise<Item | undefined> {
    const sealed = await get<Bytes>(id, records);
    return sealed && this.open(id, sealed);
  }

  private async open(id: string, sealed: Bytes): Promise<Item | undefined> {
    return Item.safeParse(await this.cipher.open(id, sealed).catch(() => null)).data;
  }

  /** Merges an item with what another tab may have stored, and gives the result. */
  save(item: Item): Promise<Item> {
    return exclusively(async () => {
      if (String((await storedLock()).salt) !== String(this.cipher.lock.salt)) throw new NoVault();
      const stored = await this.read(item.id);
      const merged = stored ? merge(item, stored) : item;
      await set(item.id, await this.cipher.seal(item.id, merged), records);
      return merged;
    });
  }
}

async function storedLock(): Promise<Lock> {
  const stored = await get<Lock & { v: number }>(LOCK, records);
  if (!stored) throw new NoVault();
  if (stored.v !== VAULT_VERSION)
    throw new Error(`The history is in format ${stored.v}, which this page cannot read. Reload it.`);
  return stored;
}
