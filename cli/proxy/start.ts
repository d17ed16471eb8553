import { getRequestListener } from "@hono/node-server";
import type { Lane } from "../../core/lanes/lanes.ts";
import { HOUR_MS } from "../../core/time.ts";
import { ProofError, privateClient, type Wallet } from "../../sdk/index.ts";
import { listen } from "../local/http.ts";
import { reasonOf, UserError } from "../user-error.ts";
import { createProxy } from "./app.ts";
import { openWalletFolder } from "./folder.ts";

interface ProxyOptions {
  relay: string;
  dir: string;
  port: number;
  /** Given the key that the folder has, if it has one. */
  logKey(pinned: string | undefined): Promise<string>;
  witnesses?: string[];
  lane?: Lane;
  paysWithTokens: boolean;
  fill?: { usd: string; apiKey: string };
  localKey?: string;
}

interface RunningProxy {
  url: string;
  wallet: Wallet | null;
  close(): Promise<void>;
}

/** It listens only once the gateway's key has passed, and it has asked for what a crash left. */
export async function startProxy(options: ProxyOptions): Promise<RunningProxy> {
  const { relay, witnesses, lane, fill } = options;
  const folder = await openWalletFolder(options.dir);
  try {
    const logKey = await options.logKey(folder.pinned?.key);
    const { fetch: send, wallet } = await privateClient({
      relay,
      logKey,
      witnesses,
      lane,
      checkpoint: folder.pinned?.checkpoint,
      onCheckpoint: (checkpoint) => folder.pin(logKey, checkpoint),
      wallet: options.paysWithTokens ? folder.store : undefined,
    });
    await (await send("https://waybill.invalid/.well-known/jwks.json")).arrayBuffer();
    await wallet?.tidy().catch(warn);
    if (fill) await wallet?.fill(fill.usd, fill.apiKey);

    const app = createProxy(send, options.localKey);
    const listener = await listen(
      getRequestListener(app.fetch, { overrideGlobalObjects: false }),
      options.port,
    );
    const chores = setInterval(() => wallet?.tidy().catch(warn), HOUR_MS);
    return {
      url: listener.url,
      wallet,
      async close() {
        clearInterval(chores);
        await listener.close();
        await folder.release();
      },
    };
  } catch (error) {
    await folder.release();
    const isPinned = error instanceof ProofError && folder.pinned;
    const hint = isPinned ? ` If ${options.dir} is another gateway's, give this one another --wallet.` : "";
    throw new UserError(`the proxy cannot start: ${reasonOf(error)}${hint}`);
  }
}

function warn(error: unknown): void {
  console.error(`waybill: the wallet could not be tidied, and is tried again in an hour: ${reasonOf(error)}`);
}
