// The service worker. It stores the shell when it is installed, and never writes to the cache again.

/** The paths of the shell, which web/build/chat-shell.ts puts above this code. */
declare const SHELL: string[];

/** The little of a worker's scope that is used. Its full types cannot be loaded beside a page's. */
interface Scope {
  skipWaiting(): Promise<void>;
  addEventListener(type: "install" | "activate" | "fetch", listener: (event: WorkerEvent) => void): void;
}
interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

const scope = self as unknown as Scope;
const shellCache = () => caches.open("chat-shell");

async function install(): Promise<void> {
  await (await shellCache()).addAll(SHELL.map((path) => new Request(path, { cache: "no-cache" })));
  await scope.skipWaiting();
}

async function dropOldFiles(): Promise<void> {
  const cache = await shellCache();
  for (const request of await cache.keys())
    if (!SHELL.includes(new URL(request.url).pathname)) await cache.delete(request);
}

/** The network comes first, so a new deployment shows at the next load. */
function fromNetworkOrCache(request: Request, path: string): Promise<Response> {
  return fetch(request).catch(
    async () => (await (await shellCache()).match(path, { ignoreVary: true })) ?? Response.error(),
  );
}

scope.addEventListener("install", (event) => event.waitUntil(install()));
scope.addEventListener("activate", (event) => event.waitUntil(dropOldFiles()));
scope.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method === "GET" && origin === location.origin && SHELL.includes(pathname))
    event.respondWith(fromNetworkOrCache(event.request, pathname));
});

export {};
