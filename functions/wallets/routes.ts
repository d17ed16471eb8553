import { link, listWallets, startLinking, unlink } from "./links.ts";
import { signIn, startSigningIn } from "./sign-in.ts";

export const walletRoutes = [startSigningIn, signIn, startLinking, link, listWallets, unlink];
