import { expect, test } from "vitest";
import { TEMPLATES } from "../../core/agents/templates.ts";
import { addAgent, told } from "../support/agents.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { gated } from "../support/replies.ts";

const gateway = useGateway();

/** $5 and $25 a million tokens, so that the worst case of the call below is $3.70. */
const LARGE_MODEL = {
  pricing: { prompt: "0.000005", completion: "0.000025" },
  context_length: 200_000,
  max_output_tokens: 128_000,
};
const ALWAYS = { time_zone: "UTC", start: "00:00", end: "24:00" };

test.each(TEMPLATES)(
  "$name can make four calls at once to a large model, with 100 KB and no max_tokens",
  async ({ rulebook }) => {
    const gate = gated();
    const { model, calls } = await gateway.offer({ spec: LARGE_MODEL, reply: gate.reply });
    const agent = await addAgent(await gateway.account("100"), { ...rulebook, work_hours: ALWAYS });
    const messages = [{ role: "user", content: "word ".repeat(20_000) }];
    const said = [];
    const racing = Array.from({ length: 4 }, async () =>
      said.push(told(await agent.chat(model, { messages }))),
    );
    await eventually(() => expect(calls.length + said.length).toBe(4));
    gate.open();
    await Promise.all(racing);
    expect(said).toEqual(["200", "200", "200", "200"]);
  },
);
