import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { inShape } from "../../core/proofs/saved.ts";
import type { WalletStore } from "../../sdk/index.ts";
import { writeDurably } from "../files/durable.ts";
import { lockFolder } from "../files/lock.ts";
import { makePrivateFolder } from "../files/state.ts";
import { readJsonFile, readTextFile } from "../files/text.ts";
import { UserError } from "../user-error.ts";

/** The gateway's log as it was last seen. */
const Pinned = z.object({ format: z.literal(1), key: z.string(), checkpoint: z.string().optional() });
type Pinned = z.infer<typeof Pinned>;

interface WalletFolder {
  store: WalletStore;
  pinned: Pinned | null;
  pin(key: string, checkpoint: string): void;
  release(): Promise<void>;
}

/** Two proxies on one wallet would spend the same tokens, and each overwrite the other's change. */
export async function openWalletFolder(dir: string): Promise<WalletFolder> {
  makePrivateFolder(dir, "the wallet");
  const [walletFile, logFile] = [join(dir, "wallet.json"), join(dir, "log.json")];
  const release = await lockFolder(dir);
  if (!release)
    throw new UserError(`another proxy is using ${dir}. Stop it, or give this one another --wallet.`);
  const pinned = await readPinned(logFile).catch(async (error) => {
    await release();
    throw error;
  });
  return {
    store: {
      load: () => (existsSync(walletFile) ? readTextFile(walletFile) : null),
      save: (text) => writeDurably(walletFile, text),
    },
    pinned,
    pin: (key, checkpoint) =>
      writeDurably(logFile, JSON.stringify({ format: 1, key, checkpoint } satisfies Pinned)),
    release,
  };
}

async function readPinned(file: string): Promise<Pinned | null> {
  return existsSync(file) ? inShape(Pinned, await readJsonFile(file), file) : null;
}
