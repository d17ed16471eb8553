import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "undici";

const MB = 1024 * 1024;

export async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Asks V8, over the inspector's protocol, for the heap and the buffers outside it. */
async function inspect(port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/core:user:waybill`);
  await once(socket, "open");
  const waiting = new Map();
  socket.addEventListener("message", ({ data }) => {
    const { id, result } = JSON.parse(data);
    waiting.get(id)?.(result);
  });
  const ask = (method) =>
    new Promise((resolve) => {
      const id = waiting.size + 1;
      waiting.set(id, resolve);
      socket.send(JSON.stringify({ id, method }));
    });
  return { ask, close: () => socket.close() };
}

/** `watch` prints the time that some work takes, and the isolate's peak memory meanwhile. */
export async function watcherOf(port) {
  const { ask, close } = await inspect(port);
  const watch = async (name, work) => {
    let [heap, all, isOver] = [0, 0, false];
    const timing = secondsOf(work).finally(() => {
      isOver = true;
    });
    do {
      // A collection is not always answered while the isolate is busy.
      if (process.argv.includes("--collect"))
        await Promise.race([ask("HeapProfiler.collectGarbage"), sleep(500)]);
      const { usedSize, backingStorageSize } = await ask("Runtime.getHeapUsage");
      [heap, all] = [Math.max(heap, usedSize), Math.max(all, usedSize + backingStorageSize)];
      await sleep(20);
    } while (!isOver);
    const peaks = `heap ${(heap / MB).toFixed(0)} MB, with buffers ${(all / MB).toFixed(0)} MB`;
    console.log(`${name}: ${(await timing).toFixed(2)} s, peak ${peaks}`);
  };
  return { watch, close };
}
