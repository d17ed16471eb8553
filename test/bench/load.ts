import { Pool } from "undici";
import { CLIENTS } from "./pairings.ts";

const PROMPT = "In a few sentences, say what a waybill is and who signs it. Reply ";

/** Lines of prose and code, with the quotes and newlines that JSON must escape. */
const FILLER = 'The carrier signs for each parcel.\n  if (parcel.state === "signed") carry(parcel);\n';

/** Keeps each connection busy for a time, or for a number of calls. Any reply that is not a whole success ends the benchmark. */
export async function drive(target, { shape, connections, seconds = Infinity, calls = Infinity }) {
  const { path, fields, ending } = CLIENTS[target.client ?? "openai"];
  const stream = shape !== "whole";
  const holds = stream ? ending : "finish_reason";
  const { origin, pathname } = new URL(target.url.replace(/\/v1$/, "") + path);
  const pool = new Pool(origin, { connections });
  const prompt = FILLER.repeat((target.promptBytes ?? 0) / FILLER.length) + PROMPT + shape;
  const body = Buffer.from(JSON.stringify({ model: target.model, stream, ...fields(prompt) }));
  const requests = (target.keys?.map((key) => ({ authorization: `Bearer ${key}` })) ?? [target.headers]).map(
    (headers) => ({
      path: pathname,
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body,
    }),
  );

  const samples = [];
  let sent = 0;
  const started = performance.now();
  const work = async () => {
    while (sent < calls && performance.now() - started < seconds * 1000) {
      const sample = await timeOne(pool, requests[sent++ % requests.length], stream);
      if (sample.status !== 200 || !sample.tail.includes(holds)) {
        throw new Error(`${target.name} answered ${sample.status}: ${sample.tail.toString().slice(-300)}`);
      }
      samples.push({ totalMs: sample.totalMs, firstTokenMs: sample.firstTokenMs });
    }
  };
  try {
    await Promise.all(Array.from({ length: connections }, work));
    return { samples, perSecond: samples.length / ((performance.now() - started) / 1000) };
  } finally {
    await pool.destroy();
  }
}

function timeOne(pool, request, stream) {
  const sent = performance.now();
  const sample = { status: 0, firstTokenMs: null };
  let lastChunks = [];
  return new Promise((resolve, reject) => {
    pool.dispatch(request, {
      onRequestStart() {},
      onResponseStart(_controller, status) {
        sample.status = status;
      },
      onResponseData(_controller, chunk) {
        if (stream && sample.firstTokenMs === null && chunk.includes(" word"))
          sample.firstTokenMs = performance.now() - sent;
        lastChunks = [lastChunks.at(-1) ?? Buffer.alloc(0), chunk];
      },
      onResponseEnd: () =>
        resolve({ ...sample, totalMs: performance.now() - sent, tail: Buffer.concat(lastChunks) }),
      onResponseError: (_controller, error) => reject(error),
    });
  });
}

export function percentile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(Math.floor(sorted.length * share), sorted.length - 1)];
}
