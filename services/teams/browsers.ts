import { browserOf } from "../../core/teams/browser.ts";
import type { Browser, SignIn } from "../../core/teams/sign-ins.ts";
import type { Context } from "../context.ts";
import { mintKey } from "../keys/api-keys.ts";

/** The page that is asking. A passkey, or a wallet's message, is bound to its host name. */
export interface Site {
  origin: string;
  userAgent?: string;
}

export interface SignedIn {
  /** The secret, which exists only in this reply. */
  key: string;
  signIn: SignIn;
}

/** The key for a browser that has proved who it is, and what its account is told of it. */
export async function newBrowser(ctx: Context, accountId: string, { userAgent }: Site) {
  const { key, ...minted } = await mintKey(ctx, accountId);
  const browser: Browser = { ...minted, browser: browserOf(userAgent) };
  return { key, browser };
}
