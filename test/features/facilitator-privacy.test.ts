// The canary's cases for the facilitator. A seller passes on what its buyer asked for, and none of that is ours to keep.
import { expect, test } from "vitest";
import { ROUTES } from "../../functions/routes.ts";
import { newAddress, reasonOf, USED, useFacilitator } from "../support/facilitator.ts";
import { ADDRESSES, CALLER_HEADERS, everythingKept, marker, placesWith, STEM } from "../support/leaks.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";

const { gateway, chain, at, sale, listing, stallRelay, dyingAt } = useFacilitator(
  { CHAIN_COIN_USD: "1000" },
  { wrapper: PROBE_WRAPPER },
);

const URL_BOUGHT = `https://seller.example/${marker("url")}`;
const visited = new Set();

/** `route` is as it is declared. Each of its parameters is `id`. */
function send(route, { id, body, query = "" } = {}) {
  visited.add(route);
  const [method, path] = route.replace(/\{\w+\}/, id).split(" ");
  const headers = { ...CALLER_HEADERS, referer: URL_BOUGHT, "x-unknown": marker("header") };
  return gateway.anonymous.request(method, `${path}?unknown=${marker("query")}${query}`, body, { headers });
}

/** With a field that we do not know in each object, at every depth. */
function marked(value) {
  if (typeof value !== "object") return value;
  const fields = Object.entries(value).map(([name, inner]) => [name, marked(inner)]);
  return { ...Object.fromEntries(fields), [marker("name")]: marker("value") };
}

async function markedSale(terms) {
  const asked = { resource: URL_BOUGHT, description: marker("description"), ...terms.asked };
  const { body } = await sale(await chain.wallet("1"), { ...terms, asked });
  const extensions = { bazaar: { info: { input: marker("input") } } };
  const paymentPayload = { ...body.paymentPayload, resource: { url: URL_BOUGHT }, extensions };
  return { body: marked({ ...body, paymentPayload }) };
}

const verify = (sold) => send("POST /facilitator/verify", sold);
const settle = (sold) => send("POST /facilitator/settle", sold);

test.each([1, 2])("a sale in version %i is verified, settled, repeated and looked up", async (version) => {
  const sold = await markedSale({ version });
  const replies = [await verify(sold), await settle(sold), await settle(sold)];
  expect(replies.map(({ json }) => reasonOf(json))).toEqual(["ok", "ok", USED]);
  const { id } = replies[1].json.extensions["waybill-receipt"];
  expect((await send("GET /facilitator/settlements/{id}", { id })).json.data.status).toBe("settled");
});

test("a sale is refused, or malformed", async () => {
  const cases = [
    [await markedSale({ asked: { scheme: marker("scheme") } }), "unsupported_scheme"],
    [await markedSale({ asked: { network: marker("network") } }), "invalid_network"],
    [await markedSale({ asked: { payTo: marker("payee") } }), "invalid_payment_requirements"],
    [{ body: `{"${marker("json")}` }, "invalid_payload"],
  ];
  for (const [sold, reason] of cases)
    for (const step of [verify, settle]) expect(reasonOf((await step(sold)).json)).toBe(reason);
});

test("a settlement goes on after the node, and then the database, has failed", async () => {
  const [stalled, dying] = [await markedSale({}), await markedSale({})];
  const recover = stallRelay();
  expect(reasonOf((await settle(stalled)).json)).toBe("settlement_pending");
  recover();
  const failed = await dyingAt(/insert into "payments"/, () => settle(dying));
  expect(reasonOf(failed.json)).toBe("unexpected_settle_error");
  for (const sold of [stalled, dying]) expect(reasonOf((await settle(sold)).json)).toBe("ok");
});

test("a float is topped up, spent and read", async () => {
  const [id, wallet] = [newAddress(), await chain.wallet("1")];
  const body = marked(await wallet.authorize({ value: "1000000", nonce: id.padEnd(66, "0") }));
  expect((await send("POST /facilitator/floats/{pay_to}", { id, body })).status).toBe(200);
  expect(reasonOf((await settle(await markedSale({ payTo: id, amount: "1" }))).json)).toBe("ok");
  expect((await send("GET /facilitator/floats/{pay_to}", { id })).json.data.funded_usd).toBe("1");
});

test("a listing is saved only as it was signed, and is searched for", async () => {
  const wallet = await chain.wallet("0");
  const save = (body) => send("POST /facilitator/listings", { body });
  const signed = await listing(wallet, { description: "Signed for anyone to read" });
  const forged = { ...signed, listing: { ...signed.listing, description: marker("forged") } };
  const padded = { ...signed, listing: { ...signed.listing, note: marker("note") } };
  expect([(await save(forged)).status, (await save(padded)).status]).toEqual([401, 400]);
  const { id } = (await save(signed)).json.data;
  const replies = [
    await send("GET /facilitator/listings/{id}", { id }),
    await send("GET /facilitator/supported"),
    await send("GET /facilitator/discovery/resources", { query: `&type=${marker("type")}` }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200]);
});

test("every route has been used, and no marker or address is kept or sent to the node", async () => {
  const routes = ROUTES.filter(({ path }) => path.startsWith("/facilitator/"));
  expect(visited).toEqual(new Set(routes.map(({ method, path }) => `${method.toUpperCase()} ${path}`)));
  await at.finalise();
  const places = { ...(await everythingKept(gateway)), node: JSON.stringify(chain.node.requests) };
  expect(placesWith(places, ["Signed for anyone to read"])).toContain("postgres: public.listings");
  expect(placesWith(places, [STEM, ...ADDRESSES])).toEqual([]);
});
