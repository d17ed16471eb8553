import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startLocalChain } from "../../../cli/chain/local-chain.ts";
import { scratchDir } from "../../support/database.ts";
import { useFacilitator } from "../../support/facilitator.ts";
import { record } from "../fixtures.ts";

record("local-chain-1", () => async () => {
  const dir = scratchDir();
  await (await startLocalChain(dir)).stop();
  return { "chain.json": readFileSync(join(dir, "chain.json"), "utf8") };
});

record("settlement-1", () => {
  const { gateway, chain, sale } = useFacilitator();
  return async () => {
    const sold = await sale(await chain.wallet("1"), { payTo: `0x${"11".repeat(20)}` });
    return {
      "settlement.jws": (await sold.settle()).extensions["waybill-receipt"].receipt,
      "jwks.json": await gateway.anonymous.data("GET", "/.well-known/jwks.json"),
    };
  };
});
