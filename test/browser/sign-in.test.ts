import { expect, test } from "vitest";
import { inspect, tabTo, useBrowser } from "../support/browser.ts";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const stored = (page) =>
  page.evaluate(async () => ({
    session: { ...sessionStorage },
    local: { ...localStorage },
    cookie: document.cookie,
    databases: await indexedDB.databases(),
  }));
const NOTHING = { session: {}, local: {}, cookie: "", databases: [] };

test("a key that is typed signs in by keyboard, is kept in sessionStorage alone, and goes at sign-out", async () => {
  const { key } = await gateway.account();
  const page = await browser.open("/console");
  await inspect(page, "sign-in");
  await tabTo(page, page.getByLabel("API key"));
  await page.keyboard.type(` ${key} `);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  expect(await stored(page)).toEqual({ ...NOTHING, session: { "api-key": key } });

  await page.reload();
  await tabTo(page, page.getByRole("button", { name: "Sign out" }));
  await page.keyboard.press("Enter");
  await page.getByLabel("API key").waitFor();
  expect(await stored(page)).toEqual(NOTHING);
});

test("a wrong key is refused in words, and is not kept", async () => {
  const page = await browser.open("/console");
  for (const [typed, words] of [
    ["sk-wb-v1-wrong", /key/],
    ["sk-wb-v1-…", /characters that no key has/],
  ]) {
    await page.getByLabel("API key").fill(typed);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.getByRole("alert").getByText(words).waitFor();
  }
  expect(await stored(page)).toEqual(NOTHING);
});

test("a link signs in on this machine, and leaves the address bar at once", async () => {
  const page = await browser.open(`/operator#token=${gateway.stack.adminToken}`);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  expect(page.url()).toBe(`${gateway.url}/operator`);
});

test("under any other host name, a link does not sign in", async () => {
  const { key } = await gateway.account();
  const origin = gateway.url.replace("127.0.0.1", "gateway.localhost");
  const page = await browser.open(`/console#key=${key}`, { origin });
  await page.getByLabel("API key").waitFor();
  expect(page.url()).toBe(`${origin}/console`);
  expect(await stored(page)).toEqual(NOTHING);
});

test("a key that has been deleted is signed out, with the reason", async () => {
  const account = await gateway.account();
  const { key, data } = (await account.request("POST", "/api/v1/keys", { name: "laptop" })).json;
  const page = await browser.open(`/console#key=${key}`);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  // An open console might learn of it first, and a reload would then clear the reason.
  await page.goto("/keep");
  await account.send("DELETE", `/api/v1/keys/${data.hash}`);
  await page.goto("/console");
  await page.getByRole("alert").getByText("You were signed out.").waitFor();
  expect(await stored(page)).toEqual(NOTHING);
});
