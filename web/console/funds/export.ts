import { eachPage } from "../../api/client.ts";
import { LARGEST_PAGE as limit } from "../activity/calls.ts";
import type { Part } from "../export/parts.ts";

export const FUNDS_PARTS: Part[] = [
  {
    type: "wallet",
    title: "Wallets",
    holds: "Those that pay into the account",
    needs: "read_team",
    async *pages(api, signal) {
      yield (await api("GET /api/v1/wallets", { signal })).data;
    },
  },
  {
    type: "deposit",
    title: "Deposits",
    holds: "With payments for single calls, and their transactions",
    needs: "read_account",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/deposits", { query: { cursor, limit }, signal })),
  },
  {
    type: "withdrawal",
    title: "Withdrawals",
    holds: "With refunds that went to a wallet, and their transactions",
    needs: "read_account",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/withdrawals", { query: { cursor, limit }, signal })),
  },
  {
    type: "refund",
    title: "Refunds",
    holds: "Each with its rule and its receipt",
    needs: "read_account",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/refunds", { query: { cursor, limit }, signal })),
  },
];
