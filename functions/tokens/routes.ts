import type { Route } from "../route.ts";
import { tokenBooks } from "./books.ts";
import { buyTokens, requestToken } from "./buy.ts";
import { directory } from "./directory.ts";
import { exchangeTokens } from "./exchange.ts";
import { tokenStatus } from "./status.ts";

export const tokenRoutes: Route[] = [
  directory,
  buyTokens,
  requestToken,
  tokenStatus,
  exchangeTokens,
  tokenBooks,
];
