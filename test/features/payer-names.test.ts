import { expect, test } from "vitest";
import { useChainGateway } from "../support/chain.ts";

const { gateway, chain, at } = useChainGateway();
const NAMED = { key_hash: "x402", key_name: "Paid per call (x402)" };

test("a call paid with x402 is named, filtered for, reported and put in a statement and a pack", async () => {
  const [{ model }, wallet] = [await gateway.offer(), await chain.wallet("2")];
  const paid = await at.buy(wallet, model);
  await wallet.deposit("1");
  await at.finalise();
  const holder = await at.signIn(wallet);
  expect((await holder.chat(model)).status).toBe(200);

  const calls = await holder.data("GET", "/api/v1/activity?limit=10&key=x402");
  expect(calls).toMatchObject([{ id: paid.id, ...NAMED }]);
  expect(await holder.data("GET", `/api/v1/activity/${paid.id}`)).toMatchObject(NAMED);
  const csv = await holder.request("GET", "/api/v1/activity?limit=10&format=csv");
  expect(csv.text).toContain("Paid per call (x402),x402");
  expect((await holder.data("GET", "/api/v1/insights?key=x402")).by_key).toMatchObject([
    { ...NAMED, calls: 1 },
  ]);
  for (const report of ["reliability", "savings"])
    expect(JSON.stringify(await holder.data("GET", `/api/v1/${report}?key=x402`))).toContain(model);
  expect((await holder.request("GET", "/api/v1/activity?limit=10&key=x403")).status).toBe(400);

  const day = calls[0].created_at.slice(0, 10);
  const { statement } = await holder.data("GET", `/api/v1/statements/${day.slice(0, 7)}`);
  expect(statement.by_key).toContainEqual({ name: "x402", count: 1, amount_pico: "20000000" });
  const pack = await holder.request("GET", `/api/v1/proof-pack?from=${day}&to=${day}`);
  expect(pack.text).toContain(paid.receipt);
});

test("what a wallet's sign-in changes is recorded as the wallet's, and its inbox is the same in every browser", async () => {
  const wallet = await chain.wallet("0");
  const address = wallet.address.toLowerCase();
  const holder = await at.signIn(wallet);
  await holder.newKey();
  await at.link(holder, await chain.wallet("0"));
  const entries = await holder.data("GET", "/api/v1/audit");
  expect(entries.map(({ action, actor }) => [action, actor]).sort()).toEqual(
    ["account.opened", "key.created", "member.signed_in", "wallet.linked"].map((action) => [action, address]),
  );

  const notices = await holder.data("GET", "/api/v1/inbox");
  expect(notices.map(({ summary }) => summary)).toContain(`The wallet ${address} signed in.`);
  await holder.data("POST", "/api/v1/inbox/read", { ids: notices.map(({ id }) => id) });
  expect(await (await at.signIn(wallet)).data("GET", "/api/v1/inbox?unread=true")).toHaveLength(1);
});
