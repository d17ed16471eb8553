import { expect, test } from "vitest";
import { HOSTILE, inspect, useBrowser } from "../support/browser.ts";
import { button, openOperator, openScreen, submit } from "../support/console.ts";
import { useGatewayWithBot } from "../support/telegram.ts";

const { gateway, telegram } = await useGatewayWithBot();
const browser = useBrowser(gateway);

test("a chat is linked with the code that the console shows, and is unlinked there", async () => {
  const key = await (await gateway.account()).newKey({ name: HOSTILE, scope: "account" });
  const page = await openScreen(browser, key.key, "Telegram");
  await page.getByText("No chat is linked").waitFor();
  await button(page, "Link a chat").click();
  const message = await page.getByText(/^\/link wb-link/).textContent();
  const href = await page.getByRole("link", { name: "Open the bot in Telegram" }).getAttribute("href");
  expect(href).toBe(`https://t.me/stand_in_bot?start=${message.slice("/link ".length)}`);
  await inspect(page, "telegram-code");

  const someone = telegram.person();
  await someone.say(message);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByRole("rowheader", { name: `${HOSTILE} (you)` }).waitFor();
  await inspect(page, "telegram");
  await button(page, `Unlink ${HOSTILE}`).click();
  await submit(page, "Unlink it");
  await page.getByText("No chat is linked").waitFor();
  expect(await someone.say("/menu")).toContain("not linked");
});

test("the operator registers the webhook with one button", async () => {
  telegram.webhook = null;
  const page = await openOperator(browser, gateway, "telegram");
  await page.getByText("Not registered").waitFor();
  await button(page, "Register the webhook").click();
  await page.getByText(/\/telegram\/webhook$/).waitFor();
  await inspect(page, "operator-telegram");
  expect(await telegram.person().say("/start")).toContain("/menu");
});
