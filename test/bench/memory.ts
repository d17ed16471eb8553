import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "undici";

const MB = 1024 * 1024;

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Asks V8, over the inspector's protocol, for the heap and the buffers outside it, in MB. */
export async function inspect(port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/core:user:waybill`);
  await once(socket, "open");
  const waiting = new Map();
  let lastId = 0;
  let onPause = () => {};
  socket.addEventListener("message", ({ data }) => {
    const { id, result, error, method } = JSON.parse(data);
    if (method === "Debugger.paused") onPause();
    if (error) waiting.get(id)?.reject(new Error(error.message));
    else waiting.get(id)?.resolve(result);
    waiting.delete(id);
  });
  socket.addEventListener("close", () => {
    for (const { reject } of waiting.values()) reject(new Error("the inspector has closed"));
  });
  const ask = (method, params) =>
    new Promise((resolve, reject) => {
      waiting.set(++lastId, { resolve, reject });
      socket.send(JSON.stringify({ id: lastId, method, params }));
    });
  const used = async () => {
    const { usedSize, backingStorageSize } = await ask("Runtime.getHeapUsage");
    return { heap: usedSize / MB, all: (usedSize + backingStorageSize) / MB };
  };
  // `HeapProfiler.collectGarbage` posts a task that workerd may never run. Reading a profile collects at once.
  await ask("HeapProfiler.startSampling", { samplingInterval: 1024 * MB });
  const live = async () => {
    // The first collection lets workerd drop its own objects, and the second takes what those held.
    for (let round = 0; round < 2; round++) await ask("HeapProfiler.getSamplingProfile");
    return used();
  };
  /** Runs some work, and `look` whenever the Worker stops at a `debugger` statement. */
  const pausing = async (look, work) => {
    onPause = () => look().then(() => ask("Debugger.resume"));
    await ask("Debugger.enable");
    return work().finally(() => ask("Debugger.disable"));
  };
  return { used, live, pausing, close: () => socket.close() };
}

/** The most that `read` gives while some work runs. */
export async function peakOf(read, work) {
  const peak = { heap: 0, all: 0 };
  let isOver = false;
  const end = () => {
    isOver = true;
  };
  work.then(end, end);
  do {
    const { heap, all } = await read();
    Object.assign(peak, { heap: Math.max(peak.heap, heap), all: Math.max(peak.all, all) });
    await sleep(20);
  } while (!isOver);
  return peak;
}

/** `watch` prints the time that some work takes, and the isolate's peak memory meanwhile. */
export async function watcherOf(port) {
  const { used, live, close } = await inspect(port);
  const watch = async (name, work) => {
    const timing = secondsOf(work);
    const { heap, all } = await peakOf(process.argv.includes("--collect") ? live : used, timing);
    const peaks = `heap ${heap.toFixed(0)} MB, with buffers ${all.toFixed(0)} MB`;
    console.log(`${name}: ${(await timing).toFixed(2)} s, peak ${peaks}`);
  };
  return { watch, close };
}
