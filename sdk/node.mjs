// Node 20 cannot load TypeScript by itself. Bundlers for the browser and for Workers take index.ts.
import { tsImport } from "tsx/esm/api";

export const {
  checkPack,
  checkReceipt,
  checkShareable,
  checkStatement,
  encryptingFetch,
  GatewayError,
  ObliviousError,
  obliviousFetch,
  privateClient,
  ProofError,
  ReceiptError,
  verdictOf,
  verifyAttestation,
  verifyingFetch,
  verifyReceipt,
  WalletError,
} = await tsImport("./index.ts", import.meta.url);
