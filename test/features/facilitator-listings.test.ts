import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { sanctionsLists } from "../../db/schema/sanctions.ts";
import { steadyDay } from "../support/activity.ts";
import { contractWallet } from "../support/contract-wallet.ts";
import { NETWORKS, secondsFromNow, useFacilitator } from "../support/facilitator.ts";
import { insertSample } from "../support/rows.ts";

// A rate is counted afresh from midnight.
await steadyDay();

// No test here runs the job that would fetch the list.
const { gateway, chain, get, post, listing } = useFacilitator({
  SANCTIONS_URL: "http://127.0.0.1/unused",
  CHAIN_COIN_USD: "1000",
});

const newTag = () => randomBytes(6).toString("hex");
const seller = () => chain.wallet("0");
const list = async (...args) => post("/listings", await listing(...args));
const found = async (query) => (await get(`/discovery/resources?${query}`)).json;
const refusalOf = ({ status, error }) => [status, error?.message];
const refused = (status, cause) => [status, expect.stringContaining(cause)];

test("a listing is found in the specification's shape, and is given back as it was signed", async () => {
  const [wallet, tag] = [await seller(), newTag()];
  const signed = await listing(wallet, { tags: ["weather", tag] });
  const { id } = (await post("/listings", signed)).json.data;
  const terms = {
    scheme: "exact",
    network: NETWORKS[2],
    amount: "20000",
    asset: chain.token,
    payTo: wallet.address,
  };
  expect(await found(`type=http&tag=${tag.toUpperCase()}`)).toEqual({
    x402Version: 2,
    items: [
      {
        resource: signed.listing.resource,
        type: "http",
        x402Version: 2,
        accepts: [{ ...terms, maxTimeoutSeconds: 60, extra: { name: "Test Dollar", version: "2" } }],
        lastUpdated: expect.closeTo(signed.listing.issuedAt, -3),
        metadata: {
          id,
          description: "Tomorrow's weather",
          tags: ["weather", tag],
          outputSchema: { type: "object" },
        },
      },
    ],
    pagination: { limit: 20, offset: 0, total: 1 },
  });
  expect((await get(`/listings/${id}`)).json.data).toEqual(signed);
  expect((await found("type=mcp")).items).toEqual([]);
});

test("discovery is paged, oldest first", async () => {
  const [wallet, tag] = [await seller(), newTag()];
  for (const price of ["1", "2", "3", "4"]) await list(wallet, { price, tags: [tag], outputSchema: "" });
  const { items, pagination } = await found(`tag=${tag}&limit=2&offset=1`);
  expect(items.map(({ accepts }) => accepts[0].amount)).toEqual(["2", "3"]);
  expect(pagination).toEqual({ limit: 2, offset: 1, total: 4 });
  expect((await get("/discovery/resources?limit=101")).status).toBe(400);
});

test.each([true, false])("a contract wallet lists, with isDeployed: %s", async (isDeployed) => {
  const wallet = await contractWallet(chain, "0", { isDeployed });
  expect((await list(wallet)).status).toBe(200);
  expect((await list(wallet, {}, { signer: (await seller()).account })).status).toBe(401);
});

test("a signature holds for its own listing, gateway and chain alone", async () => {
  const wallet = await seller();
  const signed = await listing(wallet);
  const replies = [
    await post("/listings", { ...signed, listing: { ...signed.listing, price: "1" } }),
    await list(wallet, {}, { gateway: "https://another.example" }),
    await list(wallet, {}, { chainId: 1 }),
    await list(wallet, {}, { signer: (await seller()).account }),
  ];
  expect(replies.map(refusalOf)).toEqual(Array(4).fill(refused(401, `for ${gateway.url} on chain 84532`)));
});

test.each([
  [{ resource: "http://api.example.com/a" }, "not HTTPS"],
  [{ resource: "weather" }, "must be an HTTPS URL"],
  [{ resource: "https://me:pw@api.example.com/a" }, "holds credentials"],
  [{ resource: "https://API.example.com.:443/a#b" }, "must be written as https://api.example.com/a."],
  [{ tags: ["Weather"] }, "lower-case"],
  [{ tags: [..."abcdefghijk"] }, "listing.tags"],
  [{ description: "a\0" }, "control characters"],
  [{ outputSchema: "[]" }, "JSON object"],
  [{ outputSchema: JSON.stringify({ title: "é".repeat(4096) }) }, "8192 bytes"],
  [{ issuedAt: secondsFromNow(86_400) }, "in the future"],
])("bad listing %# is refused", async (fields, cause) => {
  expect(refusalOf(await list(await seller(), fields))).toEqual(refused(400, cause));
});

test("only a later listing replaces one, so a hidden one cannot be replayed into view", async () => {
  const [wallet, tag] = [await seller(), newTag()];
  const first = await listing(wallet, { tags: [tag] });
  const { id } = (await post("/listings", first)).json.data;
  expect((await post("/listings", first)).json.data).toEqual({ id });
  expect(refusalOf(await list(wallet, { ...first.listing, price: "1" }))).toEqual(
    refused(409, "Only a later"),
  );
  await list(wallet, { ...first.listing, listed: false, issuedAt: first.listing.issuedAt + 1 });
  expect((await post("/listings", first)).status).toBe(409);
  expect([(await found(`tag=${tag}`)).items, (await get(`/listings/${id}`)).status]).toEqual([[], 404]);
});

test("of racing edits the latest stands, and of racing wallets one owns the URL", async () => {
  const [resource, now] = [`https://api.example.com/${newTag()}`, secondsFromNow(0)];
  const wallets = await Promise.all(Array.from({ length: 5 }, seller));
  const replies = await Promise.all(wallets.map((wallet) => list(wallet, { resource, issuedAt: now })));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409, 409]);
  const winner = replies.findIndex(({ status }) => status === 200);
  await Promise.all(
    [5, 4, 3, 2, 1].map((later) => list(wallets[winner], { resource, issuedAt: now + later })),
  );
  expect((await get(`/listings/${replies[winner].json.data.id}`)).json.data.listing.issuedAt).toBe(now + 5);
});

test("the operator's removal is audited once, frees the URL, and bars the wallet from it", async () => {
  const [squatter, owner, tag] = [await seller(), await seller(), newTag()];
  const fields = { resource: `https://api.example.com/${tag}`, tags: [tag] };
  const { id } = (await list(squatter, fields)).json.data;
  expect(refusalOf(await list(owner, fields))).toEqual(refused(409, `remove ${id}`));
  await Promise.all([1, 2].map(() => gateway.admin.data("DELETE", `/admin/facilitator/listings/${id}`)));
  expect(refusalOf(await list(squatter, { ...fields, issuedAt: secondsFromNow(60) }))).toEqual(
    refused(409, "has removed"),
  );
  await list(owner, fields);
  expect((await found(`tag=${tag}`)).items.map(({ accepts }) => accepts[0].payTo)).toEqual([owner.address]);
  const entries = await gateway.admin.data("GET", "/admin/audit");
  expect(entries.filter(({ subject }) => subject === id)).toMatchObject([{ action: "listing.removed" }]);
});

test("the operator pages through listings, hidden ones too, and finds them by URL, wallet or id", async () => {
  const [wallet, tag] = [await seller(), newTag()];
  const ids = [];
  for (const [path, listed] of [
    ["a%25", true],
    ["b", false],
    ["c", true],
  ])
    ids.push(
      (await list(wallet, { resource: `https://api.example.com/${tag}/${path}`, listed })).json.data.id,
    );
  await gateway.admin.data("DELETE", `/admin/facilitator/listings/${ids[2]}`);
  const page = (query) =>
    gateway.admin.request("GET", `/admin/facilitator/listings?${new URLSearchParams(query)}`);
  const statuses = async (query) => (await page(query)).json.data.map(({ status }) => status);

  const { data, next_cursor: cursor } = (await page({ search: wallet.address, limit: 2 })).json;
  expect(data).toMatchObject([
    { id: ids[2], status: "removed", pay_to: wallet.address, price_usd: "0.02" },
    { id: ids[1], status: "hidden" },
  ]);
  expect(await statuses({ search: wallet.address, cursor })).toEqual(["shown"]);
  expect(await statuses({ search: `${tag}/A%` })).toEqual(["shown"]);
  expect(await statuses({ search: `${tag}/%` })).toEqual([]);
  expect(await statuses({ search: ids[1] })).toEqual(["hidden"]);
  expect([(await page({ search: "\0" })).status, (await page({ cursor: "x" })).status]).toEqual([400, 400]);
});

test("a seller has 200 listings at most, however they race, and can still edit them", async () => {
  const wallet = await seller();
  const first = await listing(wallet);
  await gateway.db.sql(
    `insert into listings select (jsonb_populate_record(listings, jsonb_build_object('id', id || n, 'resource', resource || n))).*
     from listings, generate_series(1, 197) as n where id = $1`,
    (await post("/listings", first)).json.data.id,
  );
  const replies = await Promise.all(Array.from({ length: 5 }, () => list(wallet)));
  expect(replies.filter(({ error }) => error).map(refusalOf)).toEqual(
    Array(3).fill(refused(409, "200 URLs")),
  );
  expect((await list(wallet, { ...first.listing, issuedAt: first.listing.issuedAt + 1 })).status).toBe(200);
});

test("a seller writes 30 listings a minute, and forgeries and copies do not count", async () => {
  const [wallet, stranger] = [await seller(), await seller()];
  const first = await listing(wallet);
  for (let copies = 0; copies < 3; copies++) {
    await post("/listings", first);
    await list(wallet, {}, { signer: stranger.account });
  }
  const replies = await Promise.all(Array.from({ length: 30 }, () => list(wallet)));
  expect(replies.filter(({ error }) => error).map(refusalOf)).toEqual([refused(429, "This seller")]);
  expect((await list(stranger)).status).toBe(200);
});

test("a sanctioned wallet cannot list or have a float, and what it listed before is not shown", async () => {
  const [wallet, tag] = [await seller(), newTag()];
  expect((await list(wallet, { tags: [tag] })).status).toBe(200);
  await insertSample(gateway.db, sanctionsLists);
  await gateway.db.sql("insert into sanctioned_wallets values ($1)", wallet.address.toLowerCase());
  const topUp = await wallet.authorize({ value: "10000", nonce: wallet.address.padEnd(66, "0") });
  const replies = [await list(wallet), await post(`/floats/${wallet.address}`, topUp)];
  expect(replies.map(({ error }) => error.type)).toEqual(["wallet_sanctioned", "wallet_sanctioned"]);
  expect((await found(`tag=${tag}`)).items).toEqual([]);
  expect(
    await gateway.admin.data("GET", `/admin/facilitator/listings?search=${wallet.address}`),
  ).toMatchObject([{ status: "sanctioned" }]);
});
