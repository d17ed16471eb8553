import { expect, test } from "vitest";
import { useBrowser } from "../support/browser.ts";
import { button } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const browser = useBrowser(gateway, { ignoreDefaultArgs: ["--disable-back-forward-cache"] });

/** Marks the page, signs out on another, and goes back. Playwright loses a restored page, so this gives a way to read it. */
async function backAfterSignOut(page, elsewhere) {
  await page.evaluate((address) => {
    window.wasKept = true;
    location.assign(address);
  }, elsewhere);
  await page.waitForURL(`**${elsewhere}`);
  await button(page, "Sign out").click();
  await page.getByLabel("API key").waitFor();
  const devtools = await page.context().newCDPSession(page);
  const read = async (expression) =>
    (await devtools.send("Runtime.evaluate", { expression }).catch(() => null))?.result.value;
  await read("history.back()");
  await expect.poll(() => read("window.wasKept"), { timeout: 20_000 }).toBe(true);
  return read;
}

test("Back does not undo a sign-out", async () => {
  const page = await browser.open(`/console#key=${(await gateway.account()).key}`);
  await button(page, "Sign out").waitFor();
  const read = await backAfterSignOut(page, "/console?again");
  await expect.poll(() => read("document.querySelector('h1').textContent")).toBe("Sign in to the console");
});

test("Back does not bring the key back into the front page's example", async () => {
  await gateway.offer();
  const { key } = await gateway.account();
  const page = await browser.open(`/console#key=${key}`);
  await button(page, "Sign out").waitFor();
  await page.goto("/");
  expect(await page.getByLabel("API key").inputValue()).toBe(key);
  const read = await backAfterSignOut(page, "/console");
  await expect.poll(() => read("document.querySelector('[name=key]').value")).toBe("");
});
