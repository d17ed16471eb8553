import { createParser } from "eventsource-parser";
import { createLocalJWKSet, jwtVerify } from "jose";
import OpenAI from "openai";
import { Agent, setGlobalDispatcher } from "undici";

// workerd closes a connection that has been idle for five seconds. The default of four is too near that on a busy machine.
setGlobalDispatcher(new Agent({ keepAliveTimeout: 1000 }));

export const HELLO = [{ role: "user", content: "Hello" }];

/** Reads a reply to its end, as JSON or as an event stream. */
export async function readReply(response) {
  const bytes = Buffer.from(await response.arrayBuffer());
  const text = bytes.toString();
  const reply = {
    status: response.status,
    headers: response.headers,
    bytes,
    text,
    id: response.headers.get("x-receipt-id"),
  };
  if (response.headers.get("content-type") === "application/x-ndjson") {
    const chunks = text
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    return { ...reply, chunks, receipt: chunks.at(-1).receipt };
  }
  if (response.headers.get("content-type") !== "text/event-stream") {
    const json = response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : undefined;
    const receipt = response.headers.get("x-receipt");
    return {
      ...reply,
      json,
      receipt,
      error: json?.error,
      usage: json?.usage,
      content: json?.choices?.[0].message?.content,
    };
  }
  const events = [];
  const comments = [];
  createParser({
    onEvent: ({ data }) => events.push(data),
    onComment: (comment) => comments.push(comment),
  }).feed(text);
  const chunks = events.filter((data) => data !== "[DONE]").map((data) => JSON.parse(data));
  return {
    ...reply,
    chunks,
    comments,
    isDone: events.at(-1) === "[DONE]",
    receipt: comments.find((comment) => comment.startsWith("receipt "))?.slice("receipt ".length) ?? null,
    error: chunks.find(({ error }) => error)?.error,
    usage: chunks.find(({ usage }) => usage)?.usage,
    content: chunks.map(({ choices }) => choices?.[0]?.delta?.content ?? choices?.[0]?.text ?? "").join(""),
  };
}

/** Someone who holds a key or the admin token. */
export function clientOf(url, token) {
  const send = (method, path, body, init = {}) =>
    fetch(url + path, {
      ...init,
      method,
      headers: {
        "content-type": "application/json",
        ...(token && { authorization: `Bearer ${token}` }),
        ...init.headers,
      },
      body:
        body === undefined || typeof body === "string" || body instanceof Uint8Array
          ? body
          : JSON.stringify(body),
    });
  const request = async (method, path, body, init) => readReply(await send(method, path, body, init));
  /** The `data` of a request that must succeed. */
  const data = async (method, path, body, init) => {
    const reply = await request(method, path, body, init);
    if (reply.status >= 300) throw new Error(`${method} ${path} gave ${reply.status}: ${reply.text}`);
    return reply.json.data ?? reply.json;
  };
  return {
    url,
    key: token,
    send,
    request,
    data,
    chat: (model, more = {}, init = {}) =>
      request("POST", "/v1/chat/completions", { model, messages: HELLO, ...more }, init),
    openai: (prefix = "/v1") => new OpenAI({ baseURL: url + prefix, apiKey: token, maxRetries: 0 }),
    credits: () => data("GET", "/api/v1/credits"),
    generation: (id) => data("GET", `/api/v1/generation?id=${id}`),
    async newKey(fields = {}) {
      const { json, text } = await request("POST", "/api/v1/keys", { name: "test", ...fields });
      if (!json.key) throw new Error(text);
      return { ...clientOf(url, json.key), hash: json.data.hash };
    },
  };
}

/** A receipt's claims, once `jose` has verified it against the published keys. */
export async function verifiedClaims(url, receipt) {
  const keys = await (await fetch(`${url}/.well-known/jwks.json`)).json();
  return (await jwtVerify(receipt, createLocalJWKSet(keys), { algorithms: ["EdDSA"] })).payload;
}
