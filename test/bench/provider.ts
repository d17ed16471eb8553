// The benchmark's provider, in a process of its own. The last word of the prompt picks the reply.
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { listen, sendJson } from "../../cli/local/http.ts";
import { SERVICES } from "../support/services/index.ts";
import { turnOf } from "../support/services/turns.ts";

const BURST_EVENTS = 200;
const PACES = { paced: { events: 4, gapMs: 5 }, steady: { events: 40, gapMs: 25 } };

const head = { id: "chatcmpl-bench", created: 1727346168, model: "bench", system_fingerprint: "fp_bench" };
const usage = (tokens) => ({ prompt_tokens: 24, completion_tokens: tokens, total_tokens: 24 + tokens });
const event = (fields) =>
  `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...fields })}\n\n`;
const delta = (delta, finish_reason = null) =>
  event({ choices: [{ index: 0, delta, logprobs: null, finish_reason }] });

const message = {
  role: "assistant",
  content: "A waybill lists what a carrier holds and where it goes. ".repeat(4),
};
const whole = {
  ...head,
  object: "chat.completion",
  choices: [{ index: 0, message, finish_reason: "stop" }],
  usage: usage(48),
};
const word = delta({ content: " word" });

/** The same burst in the other dialects, by the start of their paths. */
const turn = turnOf({ text: "word ".repeat(BURST_EVENTS), usage: { prompt: 24, completion: BURST_EVENTS } });
const OTHERS = Object.entries({
  anthropic: "/v1/messages",
  responses: "/v1/responses",
  gemini: "/v1/models/",
}).map(([dialect, path]) => ({ path, events: SERVICES[dialect].eventsOf(turn, { model: "bench" }) }));

const { url } = await listen(async (request, response) => {
  if (request.method === "GET") return sendJson(response, 200, { data: [] });
  const body = await json(request);
  const other = OTHERS.find(({ path }) => request.url.startsWith(path));
  if (!other && !body.stream) return sendJson(response, 200, whole);

  response.setHeader("content-type", "text/event-stream");
  if (other) {
    for (const event of other.events) response.write(event);
    return response.end();
  }
  const { events = BURST_EVENTS, gapMs } = PACES[body.messages.at(-1).content.split(" ").at(-1)] ?? {};
  response.write(delta({ role: "assistant", content: "" }));
  for (let sent = 0; sent < events; sent++) {
    response.write(word);
    if (gapMs) await sleep(gapMs);
  }
  response.write(delta({}, "stop"));
  response.write(event({ choices: [], usage: usage(events) }));
  response.end("data: [DONE]\n\n");
}, Number(process.argv[2]));
console.log(JSON.stringify({ url }));
