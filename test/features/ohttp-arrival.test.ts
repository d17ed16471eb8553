import { describe, expect, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { readReply } from "../support/client.ts";
import { directOhttp, ONION_HEADER, startKeyedRelay } from "../support/ohttp.ts";
import { ADDRESS_RPM, ONION_SECRET, useOhttpGateway } from "../support/ohttp-gateway.ts";

let url = "";
let relay = null;
const { gateway, skip, chat, models, claims } = useOhttpGateway((started) => {
  ({ url, relay } = started);
});

describe("how a request arrives", () => {
  const fromAddress = (address, headers) =>
    directOhttp(gateway, {
      fetch: (to, init) =>
        fetch(to, { ...init, headers: { ...init.headers, "cf-connecting-ip": address, ...headers } }),
    });
  const outcomeOf = (send) =>
    send(models()).then(
      ({ status }) => status,
      ({ type }) => type,
    );
  const onion = { [ONION_HEADER]: ONION_SECRET };

  test("only a relay's key or the onion secret meets the unlinkable lane's term", async () => {
    const { model } = await gateway.offer();
    const meetsTerm = async (send, headers) => {
      const { error } = await readReply(
        await send(chat(model, {}, { "x-waybill-lane": "unlinkable", ...headers })),
      );
      return error.type === "lane_refused" && !error.message.includes("authenticated relay");
    };
    const ways = [
      [relay.fetch],
      [fetch, onion],
      [fromAddress("203.0.113.9", onion)],
      [fetch],
      [directOhttp(gateway)],
      [directOhttp(gateway), onion],
    ];
    expect(await Promise.all(ways.map((way) => meetsTerm(...way)))).toEqual([
      true,
      true,
      true,
      false,
      false,
      false,
    ]);
    const wrong = await readReply(await fetch(models({ [ONION_HEADER]: `${ONION_SECRET}x` })));
    expect([wrong.status, wrong.error.type]).toEqual([401, "invalid_relay_key"]);
  });

  test("direct requests are limited by /64, and those of the onion proxy by no address", async () => {
    const send = fromAddress("2001:db8:0:1::1");
    const outcomes = await Promise.all(Array.from({ length: ADDRESS_RPM + 3 }, () => outcomeOf(send)));
    expect(outcomes.sort()).toEqual([...Array(ADDRESS_RPM).fill(200), ...Array(3).fill("rate_limited")]);
    const before = (await claims()).length;
    expect([await outcomeOf(fromAddress("2001:db8:0:1::2")), (await claims()).length]).toEqual([
      "rate_limited",
      before,
    ]);
    expect(await outcomeOf(fromAddress("2001:db8:0:2::1"))).toBe(200);
    expect(await outcomeOf(fromAddress("2001:db8:0:1::1", onion))).toBe(200);
    await skip(MINUTE_MS);
    expect(await outcomeOf(send)).toBe(200);
  });

  test("a limit that is taken in shares is still never passed, nor cut short in one isolate", async () => {
    const busy = await startKeyedRelay(gateway, { rpm: 201 });
    const send = () =>
      fetch(url, {
        method: "POST",
        headers: { authorization: `Bearer ${busy.key}`, "content-type": "message/ohttp-req" },
      });
    const statuses = [];
    for (let round = 0; round < 21; round++)
      statuses.push(
        ...(await Promise.all(
          Array.from({ length: 10 }, async () => (await readReply(await send())).status),
        )),
      );
    expect(statuses.sort()).toEqual([...Array(201).fill(400), ...Array(9).fill(429)]);
    await busy.close();
  });

  test("a relay has its own limit, and once revoked is refused, not taken for a direct caller", async () => {
    const small = await startKeyedRelay(gateway, { name: "small", rpm: 1 });
    expect(await outcomeOf(small.fetch)).toBe(200);
    await expect(small.fetch(models())).rejects.toMatchObject({
      status: 429,
      retryAfter: expect.stringMatching(/^\d+$/),
    });
    expect(await outcomeOf(relay.fetch)).toBe(200);
    const listed = { id: small.id, name: "small", rpm: 1, created_at: small.created_at };
    expect((await gateway.admin.data("GET", "/admin/relays")).at(-1)).toEqual(listed);

    const revoke = async () => (await gateway.admin.request("DELETE", `/admin/relays/${small.id}`)).status;
    expect([await revoke(), await revoke(), await outcomeOf(small.fetch)]).toEqual([
      200,
      404,
      "invalid_relay_key",
    ]);
    const audited = await gateway.db.sql(
      "select action from audit where subject = $1 order by seq",
      small.id,
    );
    expect(audited).toEqual([{ action: "relay.created" }, { action: "relay.revoked" }]);
    await small.close();
  });

  test("an isolate that has been idle refuses a key that was revoked elsewhere, from its first request", async () => {
    const revoked = await startKeyedRelay(gateway);
    await gateway.db.sql("delete from relay_keys where id = $1", revoked.id);
    await skip(MINUTE_MS);
    expect((await fetch(revoked.url)).status).toBe(401);
    await revoked.close();
  });
});
