import { expect } from "vitest";
import { addAgent } from "../agents.ts";
import { eventually } from "../gateway.ts";
import { probeOf } from "../probe.ts";
import { answer as completion, delta } from "../replies.ts";
import { bind, RATED } from "./world.ts";

export const answer = (text) => ({ text, note: "", buttons: RATED });
export const refusal = (pattern) => ({ text: "", note: expect.stringMatching(pattern), buttons: [] });
export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const words = (content) => delta({ content });

export const echo = (response, body) =>
  completion(`Re: ${body.messages.at(-1).content.split("\n").at(-1)}`)(response, body);

/** 10 tokens in and 5 out. */
export const A_CALL = 20_000_000;
export const CENT = 10_000_000_000;

/** Channels on a gateway with the probe, whose Slack keeps the gateway's time. */
export function useChannels(gateway) {
  let skippedMs = 0;

  async function join(settings, options) {
    const world = await bind(gateway, settings, options);
    world.slack.now = () => Date.now() + skippedMs;
    return world;
  }

  async function skip(ms) {
    await probeOf(gateway).skip(ms);
    skippedMs += ms;
  }

  /** The platform's alarms keep the true time, so the thread's is rung. */
  async function skipFor(connection, ms) {
    await skip(ms);
    const [{ id }] = await eventually(async () => {
      const rows = await gateway.db.sql("select id from courier_threads where connection = $1", connection);
      expect(rows).toHaveLength(1);
      return rows;
    });
    await probeOf(gateway).object("THREADS", id).ring();
  }

  /** A channel that is bound to a model, under a key of a new account. */
  async function open({ settings, agent, rulebook, keyFields, credit, ...offer } = {}) {
    const [provider, account] = [
      await gateway.offer({ reply: echo, ...offer }),
      await gateway.account(credit),
    ];
    const key = rulebook ? await addAgent(account, rulebook, keyFields) : await account.newKey(keyFields);
    const spec = { kind: "model", model: provider.model, api_key: key.key, ...agent };
    return {
      ...(await join({ agent: spec, ...settings })),
      ...{ provider, account, key, spec },
      sent: () => provider.calls.map(({ body }) => body.messages),
      /** Waits until these are all the account's charges, in pico-USD, and nothing is held. Gives their calls. */
      charged: (...amounts) =>
        eventually(async () => {
          expect((await account.credits()).held_usd).toBe("0");
          const rows = await gateway.db.sql(
            "select generation_id, (-amount_pico)::text as pico from ledger where account_id = $1 and kind = 'charge' order by generation_id",
            account.id,
          );
          expect(rows.map(({ pico }) => Number(pico))).toEqual(amounts);
          expect((await account.credits()).usage_pico).toBe(String(amounts.reduce((a, b) => a + b, 0)));
          return Promise.all(rows.map(({ generation_id }) => account.generation(generation_id)));
        }),
    };
  }

  return { join, skip, skipFor, open };
}
