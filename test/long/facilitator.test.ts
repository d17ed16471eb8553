import { expect, test } from "vitest";
import { newAddress, useFacilitator } from "../support/facilitator.ts";
import { eventually } from "../support/gateway.ts";

const { gateway, chain, startSeller } = useFacilitator();

test("x402's own server asks again after a minute with no block, and serves", async () => {
  const [payTo, wallet] = [newAddress(), await chain.wallet("1")];
  const url = await startSeller(payTo);
  await chain.controls.setAutomine(false);
  const response = wallet.fetch()(url);
  const pending = () =>
    gateway.db.sql("select status from payments where was_pending and tx_hash is not null");
  await eventually(async () => expect(await pending()).toEqual([{ status: "claimed" }]), 120_000);
  await chain.mine(1);
  expect([(await response).status, await chain.balanceOf(payTo)]).toEqual([200, "0.02"]);
});
