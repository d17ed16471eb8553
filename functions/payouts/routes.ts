import { cancelPayout, listAllPayouts } from "./operator.ts";
import { createWithdrawal, listWithdrawable, listWithdrawals } from "./withdrawals.ts";

export const payoutRoutes = [
  createWithdrawal,
  listWithdrawals,
  listWithdrawable,
  listAllPayouts,
  cancelPayout,
];
