import { expect, test } from "vitest";
import { steadyDay } from "../support/activity.ts";
import { newAddress, reasonOf, USED, useFacilitator } from "../support/facilitator.ts";

// A rate is counted afresh from midnight.
await steadyDay();

const { gateway, chain, post, sale } = useFacilitator({ FACILITATOR_RPM: "3" });

let serial = 0;
/** Each from an address of its own, unless one is given. */
const send = (path, { body }, address = `203.0.113.${++serial}`) =>
  post(path, body, { "cf-connecting-ip": address });
const several = (count, work) => Promise.all(Array.from({ length: count }, work));
const outcomesOf = (replies) =>
  replies.map(({ json, error }) => error?.message.split(" has ")[0] ?? reasonOf(json)).sort();

test("an address is limited before its body is read, and is not kept", async () => {
  const replies = await several(4, () => send("/verify", { body: "{" }, "198.51.100.7"));
  expect(replies.map(({ status }) => status).sort()).toEqual([400, 400, 400, 429]);
  const { json, headers } = replies.find(({ status }) => status === 429);
  expect(json).toMatchObject({ isValid: false, invalidReason: "rate_limited" });
  expect(Number(headers.get("retry-after"))).toBeGreaterThan(0);
  expect([...gateway.logs, ...gateway.db.statements].join()).not.toContain("198.51.100");
});

test("a payer is limited, but not by forgeries or by copies of a used payment", async () => {
  const [wallet, stranger] = [await chain.wallet("1"), await chain.wallet("1")];
  const [used, forged, good] = [
    await sale(wallet),
    await sale(wallet, { signer: stranger.account }),
    await sale(wallet),
  ];
  await send("/settle", used);
  expect(outcomesOf(await several(4, () => send("/verify", used)))).toEqual(Array(4).fill(USED));
  await several(4, () => send("/verify", forged));
  expect(outcomesOf(await several(3, () => send("/verify", good)))).toEqual(["This payer", "ok", "ok"]);
});

test("a seller is limited by the payments that it is sent, and by nothing that is free to send", async () => {
  const [payTo, empty] = [newAddress(), await chain.wallet("0")];
  const sales = await several(4, async () => sale(await chain.wallet("1"), { payTo }));
  await several(4, async () => send("/settle", await sale(empty, { payTo })));
  await Promise.all(sales.map((sold) => send("/verify", sold)));
  expect(outcomesOf(await Promise.all(sales.map((sold) => send("/settle", sold))))).toEqual([
    "This seller",
    "ok",
    "ok",
    "ok",
  ]);
  expect(await chain.balanceOf(payTo)).toBe("0.03");
});
