import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { WrittenProvider } from "../../core/catalogue/provider-spec.ts";
import { sseData } from "../../core/dialects/sse.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../../core/json/types.ts";
import { type KeyPair, newKeyPair } from "../../sdk/encrypted-fields.ts";
import { DEMO_BUILD, openCall, simulatedReport } from "./enclave.ts";
import { type Listener, listen, sendJson } from "./http.ts";

export const ECHO_PROVIDER = "waybill-demo";
const ECHO_MODEL = "waybill/echo";

const MAX_OUTPUT_TOKENS = 1024;
const WORD_DELAY_MS = 15;

export function echoSpec(url: string, isEnclave = false): WrittenProvider {
  return {
    dialect: "openai",
    name: "Waybill demo",
    base_url: `${url}/v1`,
    attestation: isEnclave ? { measurements: [DEMO_BUILD] } : undefined,
    models: [
      {
        id: ECHO_MODEL,
        name: "Echo (demo)",
        description: "A demo, not a language model: it repeats your last message. Its prices are made up.",
        context_length: 32_768,
        max_output_tokens: MAX_OUTPUT_TOKENS,
        operations: ["chat", "completion"],
        pricing: { prompt: "0.000001", completion: "0.000002" },
      },
    ],
  };
}

/** An OpenAI-style server that repeats what it is told, a word to a token. */
export async function startEcho(): Promise<Listener> {
  const keys = await newKeyPair();
  return listen(async (request, response) => {
    const nonce = request.url?.match(/^\/v1\/aci\/attestation\?nonce=(\w+)/)?.[1];
    if (nonce) return sendJson(response, 200, simulatedReport(keys, nonce));
    if (request.method === "GET")
      return sendJson(response, 200, { object: "list", data: [{ id: ECHO_MODEL }] });
    await answer(request, response, keys);
  });
}

async function answer(request: IncomingMessage, response: ServerResponse, keys: KeyPair): Promise<void> {
  const body = objectOrEmpty(await json(request));
  const seal = await openCall(keys, request.headers, body);
  const texts = body.messages ? objectsIn(body.messages).map(textOf) : [String(body.prompt)];
  const all = words(`[demo] You said: ${texts.at(-1)}`);
  const said = all.slice(0, Number(body.max_completion_tokens ?? body.max_tokens ?? MAX_OUTPUT_TOKENS));
  const finish_reason = said.length < all.length ? "length" : "stop";
  const indexes = Array.from({ length: Number(body.n ?? 1) }, (_, index) => index);
  const usage = {
    prompt_tokens: words(texts.join(" ")).length,
    completion_tokens: said.length * indexes.length,
  };
  const choices = (field: "message" | "delta", text: string, more?: JsonObject) =>
    indexes.map((index) => ({
      index,
      ...(body.messages ? { [field]: { content: text } } : { text }),
      ...more,
    }));

  if (!body.stream)
    return sendJson(
      response,
      200,
      await seal({ choices: choices("message", said.join(""), { finish_reason }), usage }),
    );
  response.setHeader("content-type", "text/event-stream");
  for (const word of said) {
    if (response.destroyed) return;
    response.write(sseData(await seal({ choices: choices("delta", word) })));
    await sleep(WORD_DELAY_MS);
  }
  response.end(`${sseData({ choices: choices("delta", "", { finish_reason }), usage })}data: [DONE]\n\n`);
}

function textOf({ content }: JsonObject): string {
  return typeof content === "string"
    ? content
    : objectsIn(content)
        .map(({ text }) => text ?? "")
        .join(" ");
}

function words(text: string): string[] {
  return text.match(/\S+\s*/g) ?? [];
}
