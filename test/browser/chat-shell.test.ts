import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { listen } from "../../cli/local/http.ts";
import { inspect, useBrowser } from "../support/browser.ts";
import { chatOn, linkTo, openChat } from "../support/chat.ts";
import { scratchDir } from "../support/database.ts";
import { eventually, useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const cached = (page) =>
  page.evaluate(async () => {
    await navigator.serviceWorker.ready;
    const requests = await (await caches.open("chat-shell")).keys();
    return {
      names: await caches.keys(),
      paths: requests.map(({ url }) => url.slice(location.origin.length)),
    };
  });

const isWaiting = (page) => page.evaluate(async () => (await navigator.serviceWorker.ready).waiting !== null);

/** Stands before the gateway, so that a test can change the site's files or take the gateway away. */
async function startFront() {
  const front = { isDown: false, gone: new Set(), rewrite: (_path, bytes) => bytes };
  const listener = await listen(async (request, response) => {
    if (front.isDown) return response.destroy();
    if (front.gone.has(request.url)) return response.writeHead(404).end();
    const { authorization = "" } = request.headers;
    const reply = await fetch(gateway.url + request.url, { headers: { authorization } });
    const headers = [...reply.headers].filter(([name]) => /^content-(type|security)/.test(name));
    const bytes = front.rewrite(request.url, Buffer.from(await reply.arrayBuffer()));
    response.writeHead(reply.status, headers.flat()).end(bytes);
  });
  return Object.assign(front, listener);
}

test("Chromium finds the chat installable, and the console not", async () => {
  // A private window can install nothing, so this needs a profile on disk.
  const context = await chromium.launchPersistentContext(scratchDir(), {
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  try {
    const page = await context.newPage();
    const devtools = await context.newCDPSession(page);
    async function faultsOf(path) {
      await page.goto(gateway.url + path);
      const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
      return installabilityErrors.map(({ errorId }) => errorId);
    }
    expect(await faultsOf("/console")).toContain("no-manifest");
    expect(await faultsOf("/chat")).toEqual([]);
  } finally {
    await context.close();
  }
});

test("after a chat, only the shell is cached, by a worker whose scope is /chat", async () => {
  const [account, provider] = await Promise.all([gateway.account(), gateway.offer()]);
  const chat = await openChat(browser, account.key, provider.model);
  const before = await cached(chat.page);
  await chat.page.reload();
  await chat.ask("Hello");
  expect(await chat.page.evaluate(() => navigator.serviceWorker.controller.scriptURL)).toBe(
    `${gateway.url}/chat-worker.js`,
  );
  expect(await chat.page.evaluate(async () => (await navigator.serviceWorker.ready).scope)).toBe(
    `${gateway.url}/chat`,
  );
  expect(await cached(chat.page)).toEqual(before);
  expect(before.names).toEqual(["chat-shell"]);
  expect(before.paths.filter((path) => !/^\/assets\/[\w.-]+\.(js|woff2)$/.test(path)).sort()).toEqual([
    "/chat",
    "/chat.webmanifest",
    "/icon-192.png",
    "/icon-512.png",
    "/icon.svg",
    "/site.css",
  ]);
});

test("a new deployment replaces the shell, which then opens without the gateway and says so", async () => {
  const [account, provider, front] = await Promise.all([gateway.account(), gateway.offer(), startFront()]);
  try {
    const page = await browser.open(linkTo(account.key, provider.model), { origin: front.url });
    expect((await cached(page)).paths).toContain("/icon-512.png");
    front.rewrite = (path, bytes) => {
      if (path === "/chat-worker.js") return String(bytes).replace(',"/icon-512.png"', "");
      return /^\/chat(\?|$)/.test(path) ? String(bytes).replace("<title>", "<title>New ") : bytes;
    };
    await page.reload();
    expect(await page.title()).toBe("New Chat · Waybill");
    await eventually(async () => expect(await isWaiting(page)).toBe(true));
    // The new worker takes over once no tab has the chat open.
    await page.goto("/console");
    await eventually(async () => {
      const isThere = await page.evaluate(async () => Boolean(await caches.match("/icon-512.png")));
      expect(isThere).toBe(false);
    });
    await page.goto("/chat");

    front.isDown = true;
    await page.reload();
    await page.getByRole("alert").getByText("The gateway could not be reached.").waitFor();
    expect(await page.title()).toBe("New Chat · Waybill");
    await page.context().setOffline(true);
    await page.getByText("You are offline").waitFor();
    await inspect(page, "chat-offline");

    front.isDown = false;
    await page.context().setOffline(false);
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByLabel("Message", { exact: true }).waitFor();
  } finally {
    await front.close();
  }
});

test("a tab from before a deployment can still turn the history on, with scripts that the gateway has dropped", async () => {
  const [account, provider, front] = await Promise.all([gateway.account(), gateway.offer(), startFront()]);
  try {
    const page = await browser.open(linkTo(account.key, provider.model), { origin: front.url });
    front.gone = new Set((await cached(page)).paths.filter((path) => path.startsWith("/assets/")));
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    front.rewrite = (path, bytes) =>
      path === "/chat-worker.js" ? String(bytes).replace(/,"\/assets\/[^"]+"/g, "") : bytes;
    await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
    await eventually(async () => expect(await isWaiting(page)).toBe(true));
    await chatOn(page).turnOn();
  } finally {
    await front.close();
  }
});
