// The service worker. It stores the shell when it is installed, and never writes to the cache again.

/** The paths of the shell, which web/build/chat-shell.ts puts above this code. */
declare const SHELL: string[];

/** The little of a worker's scope that is used. Its full types cannot be loaded beside a page's. */
interface Scope {
  clients: { claim(): Promise<void> };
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
}

/** It waits until no tab has the chat open, since one from before a deployment may yet load an old script. */
async function activate(): Promise<void> {
  const cache = await shellCache();
  for (const request of await cache.keys())
    if (!SHELL.includes(new URL(request.url).pathname)) await cache.delete(request);
  await scope.clients.claim();
}

const stored = async (path: string) => (await shellCache()).match(path, { ignoreVary: true });

/** The network comes first, so a new deployment shows at the next load. */
function fromNetworkOrCache(request: Request, path: string): Promise<Response> {
  return fetch(request).catch(async () => (await stored(path)) ?? Response.error());
}

/** An asset's name has its hash, so a stored one is never stale, and the gateway may no longer have it. */
async function fromCacheOrNetwork(request: Request, path: string): Promise<Response> {
  return (await stored(path).catch(() => undefined)) ?? fetch(request);
}

scope.addEventListener("install", (event) => event.waitUntil(install()));
scope.addEventListener("activate", (event) => event.waitUntil(activate()));
scope.addEventListener("fetch", (event) => {
  const { request } = event;
  const { origin, pathname } = new URL(request.url);
  if (request.method !== "GET" || origin !== location.origin) return;
  // Also those that a newer worker, which is still waiting, has stored.
  if (pathname.startsWith("/assets/")) event.respondWith(fromCacheOrNetwork(request, pathname));
  else if (SHELL.includes(pathname)) event.respondWith(fromNetworkOrCache(request, pathname));
});

export {};
