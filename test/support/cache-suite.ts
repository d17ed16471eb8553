// What the response cache must do, whichever store it has.
import { randomBytes } from "node:crypto";
import { inflateRawSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { Sealer } from "../../services/keyring/sealer.ts";
import { SPENDING } from "./callers/index.ts";
import { eventually } from "./gateway.ts";
import { everythingKept, marker, placesWith, STEM } from "./leaks.ts";
import { probeOf } from "./probe.ts";
import { answer, breakOff, delta, error, ROLE, STOP, stream, usage, whole } from "./replies.ts";

export const EXACT = { cache: { mode: "exact" } };
const SEMANTIC = { cache: { mode: "semantic" } };

export const outcome = (reply) => reply.headers.get("x-waybill-cache");
export const asking = (content) => ({ messages: [{ role: "user", content }] });

/** The digest by which a store knows an API key. */
export const ownerOf = ({ key }) => new Sealer(key, "cache").digest("owner");

/**
 * `gateway` has the probe wrapper. `store` looks into the store behind its back:
 * - `entries(caller)`, a key's entries as `{ id, sealed }`, and `replace(caller, id, sealed)`
 * - `holdsAnything(caller)`, and `dump()`, whatever it has outside the gateway's own places
 * - `catchUp(caller)`, which does what the store would have done in the time that the probe has skipped
 */
export function cacheSuite(gateway, store) {
  const world = {};
  beforeAll(async () => {
    world.account = await gateway.account();
    world.provider = await gateway.offer();
  });

  /** A key with an empty cache, and the provider as it was at first. */
  async function fresh(reply = answer(), fields = {}) {
    const { account, provider } = world;
    Object.assign(provider, { reply, calls: [] });
    const caller = await account.newKey(fields);
    const chat = (more = EXACT, init = {}) => caller.chat(provider.model, more, init);
    const outcomes = async (...requests) => {
      const seen = [];
      for (const request of requests) seen.push(outcome(await chat(request)));
      return seen.join(" ");
    };
    return { caller, provider, chat, outcomes };
  }

  describe("a hit", () => {
    test.each(SPENDING)("on $name is free, and has its own receipt", async ({ path, body }) => {
      const { caller, provider } = await fresh();
      const ask = () => caller.request("POST", path, { ...body(provider.model), ...EXACT });
      const [first, second] = [await ask(), await ask()];
      expect([outcome(first), outcome(second), provider.calls.length]).toEqual(["miss", "hit", 1]);
      expect(provider.calls[0].body.cache).toBeUndefined();
      expect(first.headers.get("x-waybill-dropped")).toBeNull();

      const [paid, free] = [await gateway.claims(first.receipt), await gateway.claims(second.receipt)];
      expect(paid.cached).toBeUndefined();
      expect(paid.cost_pico).not.toBe("0");
      expect(free).toMatchObject({ id: second.id, cached: true, cost_pico: "0", tokens: paid.tokens });
      expect(free.id).not.toBe(paid.id);
      expect(free.request_sha256).not.toBe(paid.request_sha256);
      const said = (reply) => reply.text.match(/Hello|there\.|0\.5,|relevance_score/g);
      expect(said(second)).toEqual(said(first));
      expect(said(second)).not.toBeNull();
    });

    test("needs the same key, route and parameters, and must be asked for", async () => {
      const { caller, provider, outcomes } = await fresh();
      const others = [{ temperature: 0 }, { stream: true }, asking("hello")].map((more) => ({
        ...EXACT,
        ...more,
      }));
      expect(await outcomes(EXACT, ...others, EXACT)).toBe("miss miss miss miss hit");
      const body = { model: provider.model, ...asking("Hello"), ...EXACT };
      expect(outcome(await caller.request("POST", "/api/v1/chat/completions", body))).toBe("miss");
      expect(outcome(await caller.chat(provider.model))).toBeNull();
      expect(provider.calls).toHaveLength(6);
      expect(await (await fresh()).outcomes(EXACT)).toBe("miss");
    });

    test("still passes the key's checks and its rate limit", async () => {
      const { caller, chat, outcomes } = await fresh(answer(), { rpm: 2 });
      const edit = (fields) => world.account.data("PATCH", `/api/v1/keys/${caller.hash}`, fields);
      const refusal = async () => (await chat()).error?.type;
      expect(await outcomes(EXACT, EXACT)).toBe("miss hit");
      expect(await refusal()).toBe("rate_limited");
      await edit({ rpm: null, allowed_models: ["other/*"] });
      expect(await refusal()).toBe("model_not_allowed");
      await edit({ allowed_models: null, disabled: true });
      expect(await refusal()).toBe("key_disabled");
    });

    test("is never given in place of an attested provider", async () => {
      const { caller, provider, chat, outcomes } = await fresh();
      const onLanes = async () => {
        const byHeader = await chat(EXACT, { headers: { "x-waybill-lane": "attested" } });
        const byBody = await chat({ ...EXACT, provider: { lane: "attested" } });
        return [byHeader, byBody].map(({ error }) => error.type);
      };
      expect(await onLanes()).toEqual(["no_eligible_provider", "no_eligible_provider"]);
      expect([await store.holdsAnything(caller), provider.calls.length]).toEqual([false, 0]);
      await outcomes(EXACT);
      expect(await onLanes()).toEqual(["no_eligible_provider", "no_eligible_provider"]);
      expect(outcome(await chat(EXACT, { headers: { "x-waybill-lane": "public" } }))).toBe("hit");
    });
  });

  describe("semantic mode", () => {
    const near = (text, more) => ({ ...SEMANTIC, ...asking(text), ...more });

    test("matches near wording, and not another number, a negation, another setting or an exact request", async () => {
      const { caller, outcomes } = await fresh();
      const reworded = "please list 3 fruits that aren't red";
      expect(await outcomes(near("List 3 fruits that are not red."), near(reworded))).toBe("miss hit");
      expect(await store.entries(caller)).toHaveLength(1);
      const others = [
        near("List 4 fruits that are not red."),
        near("List 3 fruits that are red."),
        near(reworded, { temperature: 1 }),
        near(reworded, EXACT),
      ];
      expect(await outcomes(...others)).toBe("miss miss miss miss");
      expect(await (await fresh()).outcomes(near(reworded))).toBe("miss");
    });

    test.each(SPENDING.filter((route) => !route.stream))("on $name matches only a chat", async (route) => {
      const { caller, provider } = await fresh();
      const ask = (text) =>
        caller.request("POST", route.path, { ...route.body(provider.model, text), ...SEMANTIC });
      await ask("What is a tide?");
      expect(outcome(await ask("what's a tide"))).toBe(route.operation === "chat" ? "hit" : "miss");
    });
  });

  describe("an entry", () => {
    test("is not made of a failed, cut or filtered reply", async () => {
      const { caller, provider, chat } = await fresh();
      const said = [ROLE, delta({ content: "Half" })];
      for (const [reply, isStream] of [
        [error(500), false],
        [whole({ content: "No" }, usage(1, 1), "content_filter"), false],
        [stream(...said), true],
        [stream(...said, STOP, breakOff), true],
      ]) {
        provider.reply = reply;
        await chat({ ...EXACT, stream: isStream });
      }
      expect([await store.holdsAnything(caller), provider.calls.length]).toEqual([false, 4]);
    });

    test("holds a reply of up to 4 MB, which is 1 MB compressed", async () => {
      const sizes = { hit: ["a".repeat(4_190_000)], miss: ["a".repeat(4_200_000), noise(1_100_000)] };
      for (const [expected, texts] of Object.entries(sizes)) {
        for (const text of texts) {
          const { chat } = await fresh(answer(text));
          await chat();
          const again = await chat();
          expect([outcome(again), again.content === text]).toEqual([expected, true]);
        }
      }
    });

    test("holds a stream of many reads, which a hit gives in full", async () => {
      const text = Array.from({ length: 3000 }, (_, at) => `wörd${at}`).join(" ");
      const { chat } = await fresh(answer(text));
      await chat({ ...EXACT, stream: true });
      const hit = await chat({ ...EXACT, stream: true });
      expect([outcome(hit), hit.content === text, hit.isDone]).toEqual(["hit", true, true]);
    });

    test("is not accepted by a request with a shorter ttl than its age, nor by any after its own", async () => {
      const { chat, outcomes } = await fresh();
      const lasting = (ttl, text = "What is a tide?") => ({
        cache: { mode: "semantic", ttl },
        ...asking(text),
      });
      await chat(lasting(100));
      await probeOf(gateway).skip(50_000);
      const hit = await chat(lasting(3600, "what is a tide"));
      expect(Number(hit.headers.get("x-waybill-cache-age"))).toBeGreaterThanOrEqual(50);
      expect(await outcomes(lasting(49, "What's a tide?"))).toBe("miss");
      await probeOf(gateway).skip(50_000);
      expect(await outcomes(lasting(3600, "what is a tide"), lasting(3600, "Hello"))).toBe("miss miss");
      expect(await outcomes({ ...EXACT, ...asking("What is a tide?") })).toBe("miss");
    });

    test("leaves its store by itself, with all else that the key had there", async () => {
      const { caller, chat } = await fresh();
      await chat({ cache: { mode: "exact", ttl: 2 } });
      expect(await store.holdsAnything(caller)).toBe(true);
      await eventually(async () => {
        await store.catchUp(caller);
        expect(await store.holdsAnything(caller)).toBe(false);
      });
    });

    test("that was changed, or moved from another request, is a miss, which is logged and mends it", async () => {
      const { caller, outcomes } = await fresh();
      const other = { ...EXACT, ...asking("Other") };
      await outcomes(EXACT, other);
      const [a, b] = await store.entries(caller);
      await store.replace(caller, a.id, b.sealed);
      await store.replace(caller, b.id, b.sealed.subarray(0, -1));
      gateway.logs.length = 0;
      expect(await outcomes(EXACT, other, EXACT, other)).toBe("miss miss hit hit");
      await eventually(() =>
        expect(gateway.logs.filter((line) => line.includes("object_failed"))).toHaveLength(2),
      );
    });

    test("opens with the caller's key, and with nothing that the gateway has", async () => {
      const { caller, outcomes } = await fresh(answer(marker("answer")));
      const request = { ...SEMANTIC, ...asking(marker("prompt")) };
      const streamed = { ...request, stream: true };
      expect(await outcomes(request, request, streamed, streamed)).toBe("miss hit miss hit");
      const [{ id, sealed }] = await store.entries(caller);
      const open = (secret) => inflateRawSync(new Sealer(secret, "cache").open(id, sealed)).toString();
      expect(open(caller.key)).toContain(marker("answer"));
      const { app_secret, admin_token } = gateway.stack.data.secrets;
      for (const secret of [
        app_secret,
        admin_token,
        caller.hash,
        Buffer.from(caller.hash, "hex"),
        ownerOf(caller),
      ])
        expect(() => open(secret)).toThrow("unable to authenticate");

      const places = { ...(await everythingKept(gateway)), ...(await store.dump()) };
      expect(placesWith(places, [STEM, caller.key])).toEqual([]);
      expect(placesWith(places, [id])).not.toEqual([]);
    });
  });

  return { fresh, world };
}

/** Text that is about this many bytes when compressed. */
export function noise(bytes) {
  return randomBytes(bytes).toString("base64");
}
