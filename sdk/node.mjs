// Node 20 cannot load TypeScript by itself. Bundlers for the browser and for Workers take index.ts.
import { tsImport } from "tsx/esm/api";

export const {
  checkPack,
  checkReceipt,
  checkShareable,
  checkStatement,
  ReceiptError,
  verdictOf,
  verifyingFetch,
  verifyReceipt,
} = await tsImport("./index.ts", import.meta.url);
