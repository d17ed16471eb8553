import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../../../cli/local/http.ts";
import { directOhttp } from "../../support/ohttp.ts";
import { freePort } from "../../support/processes.ts";
import { chunk, DONE, delta, ROLE, STOP, usage, whole } from "../../support/replies.ts";
import { inspect, peakOf } from "../memory.ts";
import { model, withStack } from "../stack.ts";
import { bodyOf, CHAT, KB, TEXTS } from "./cases.ts";

export const LIMIT_MB = 128;

/** Reads each request and keeps none of it. A stream gets its first word at once, and all else waits for `gate`. */
async function startProvider() {
  const provider = { load: null, gate: null, isOpen: false, waiting: 0 };
  const { url, close } = await listen(async (incoming, response) => {
    await finished(incoming.resume());
    const { stream, flood = 0, reply } = provider.load;
    if (stream)
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .write(ROLE + delta({ content: "word" }));
    provider.waiting++;
    const event = delta({ content: TEXTS.ascii(KB) });
    for (let sent = 0; sent < flood && !provider.isOpen; sent += event.length)
      if (!response.write(event)) await once(response, "drain");
    await provider.gate;
    if (stream) response.end(STOP + chunk({ usage: usage(10, 5) }) + DONE);
    else (reply?.(incoming.url) ?? whole({ content: "word" }, usage(10, 5)))(response);
  });
  return Object.assign(provider, { url: `${url}/v1`, close });
}

/** Gives the reply at its headers, unread. */
async function post({ url, key }, { path = CHAT, isChunked, isOblivious }, body) {
  const headers = { authorization: `Bearer ${key}`, ...(!isChunked && { "content-length": body.length }) };
  if (isOblivious) {
    const reply = await directOhttp({ url })(url + path, { method: "POST", headers, body });
    return Object.assign(Readable.fromWeb(reply.body), { statusCode: reply.status });
  }
  const sent = request(url + path, { method: "POST", headers, agent: false });
  // A large body stops workerd for the inspector, and it resets a connection whose headers it has not read in
  // 15 seconds. So the headers go first, and a later request shows that it has come to them.
  if (body.length > KB * KB) {
    sent.flushHeaders();
    await once(sent, "socket").then(([socket]) => once(socket, "connect"));
    const [later] = await once(request(`${url}/health`, { agent: false }).end(), "response");
    await finished(later.resume());
  }
  sent.write(body);
  return (await once(sent.end(), "response"))[0];
}

/** Sends a case's requests, lets `whileHeld` look once each is refused or with the provider, and counts their statuses. */
async function run(account, provider, load, whileHeld) {
  const { count = 1, legs = 1, inTurn, stream, flood } = load;
  const body = load.body ? Buffer.from(JSON.stringify({ model, ...load.body })) : bodyOf(load);
  let open: () => void;
  const gate = new Promise((resolve) => {
    open = resolve;
  });
  Object.assign(provider, { load, gate, isOpen: false, waiting: 0 });
  const statuses = [];
  const calls = [];
  for (let sent = 0; sent < count; sent++) {
    const head = post(account, load, body);
    calls.push(
      head.then(async (reply) => {
        statuses.push(reply.statusCode);
        if (flood) await gate;
        await finished(reply.resume());
      }),
    );
    if (inTurn) await head;
    // The listener's backlog is finite.
    else if (sent % 100 === 99) await sleep(100);
  }
  const ended = Promise.all(calls);
  // A request that fails would never be counted.
  while (statuses.length + (stream ? 0 : provider.waiting / legs) < count)
    await Promise.race([sleep(50), ended]);
  await sleep(flood ? 3000 + count * 100 : 200);
  await whileHeld();
  provider.isOpen = true;
  open();
  await ended;
  const others = statuses.filter((status) => status !== 200 && status !== 503);
  if (others.length > 0) throw new Error(`a request got ${others[0]}`);
  return statuses.filter((status) => status === 200).length;
}

/** Every figure is in MB. */
function gaugeOf(account, provider, memory) {
  /** The runtime lets go of requests a little after their replies. */
  async function atRest() {
    await sleep(2000);
    return (await memory.live()).all;
  }

  async function afterCollection(load) {
    await atRest();
    let [held, peak] = [0, 0];
    const measurePeak = async () => {
      const { all } = await memory.live();
      peak = Math.max(peak, all);
      return all;
    };
    const served = await memory.pausing(measurePeak, () =>
      run(account, provider, load, async () => {
        held = await measurePeak();
      }),
    );
    return { served, shed: (load.count ?? 1) - served, held, peak };
  }

  async function withGarbage(load) {
    const plain = run(account, provider, load, () => {});
    const [{ all }] = await Promise.all([peakOf(memory.used, plain), plain]);
    return all;
  }

  return { atRest, afterCollection, withGarbage };
}

/** Starts a gateway, warms it, and gives `measure` the means to read its isolate's memory under a load. */
export async function withGauge(measure) {
  const wrapper = readFileSync(new URL("worker.js", import.meta.url), "utf8");
  const dataDir = mkdtempSync(join(tmpdir(), "waybill-bench-"));
  const [provider, inspectorPort] = await Promise.all([startProvider(), freePort()]);
  try {
    await withStack({ dataDir, inspectorPort, wrapper }, provider, async (account) => {
      await run(account, provider, { count: 50 }, () => {});
      const memory = await inspect(inspectorPort);
      await measure(gaugeOf(account, provider, memory)).finally(memory.close);
    });
  } finally {
    await provider.close();
    rmSync(dataDir, { recursive: true, force: true });
  }
}
