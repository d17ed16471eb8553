import { expect, test } from "vitest";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway();
test("a receipt is anchored", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer()];
  await account.chat(model);
  const { id } = await gateway.claims((await account.chat(model)).receipt);
  expect((await gateway.admin.data("POST", "/admin/jobs/anchor/run")).counts).toMatchObject({ receipts: 2 });
  expect(await gateway.anonymous.data("GET", `/api/v1/receipts/${id}/proof`)).toMatchObject({
    leaf_index: 1,
    tree_size: 2,
  });
});
