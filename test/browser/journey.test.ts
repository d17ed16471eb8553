import { afterAll, beforeAll, expect, test } from "vitest";
import { inspect, useBrowser } from "../support/browser.ts";
import { chatOn } from "../support/chat.ts";
import { clientOf } from "../support/client.ts";
import { button, goTo, submit } from "../support/console.ts";
import { readyDataDir } from "../support/database.ts";
import { startGroup } from "../support/processes.ts";

const stack = {};
const browser = useBrowser(stack);

beforeAll(async () => {
  stack.group = startGroup("npm", ["start", "--", "--port", "0", "--data", readyDataDir()]);
  const linkTo = async (page) => /http\S+/.exec(await stack.group.lineMatching(new RegExp(`/${page}#`)))[0];
  stack.links = { console: await linkTo("console"), operator: await linkTo("operator") };
  stack.url = new URL(stack.links.console).origin;
});
afterAll(() => stack.group.signal());

test("a new user of npm start makes a key, chats, finds the charge, meets the budget and unlocks the history", async () => {
  const owner = await browser.open(stack.links.console);
  await owner.getByText("Get started").waitFor();
  await goTo(owner, "Keys");
  await button(owner, "New key").click();
  await owner.getByLabel("Name").fill("For the chat");
  await owner.getByLabel("Budget in USD").fill("0.001");
  await owner.getByLabel("Budget in USD").press("Enter");
  await owner.getByText("cannot show it again").waitFor();
  const key = await owner.getByRole("dialog").locator("pre").first().textContent();
  await submit(owner, "Done");

  const chat = chatOn(await browser.open("/chat"));
  await chat.page.getByLabel("API key").fill(key);
  await button(chat.page, "Sign in").click();
  await chat.turnOn();
  await chat.ask("Where is my parcel?");
  await chat.last.getByText("Where is my parcel?").waitFor();
  await chat.button("Verified").waitFor();
  const spent = async () => (await clientOf(stack.url, key).data("GET", "/api/v1/key")).usage;
  const charge = await spent();
  expect(charge).toBeGreaterThan(0);
  await chat.last.getByText(`$${charge}`).waitFor();

  await goTo(owner, "Activity");
  const row = owner.getByRole("row").filter({ hasText: "For the chat" });
  await row.getByText(`$${charge}`).waitFor();
  await row.getByRole("link").first().click();
  await owner.getByText("Verified in this browser").waitFor();
  await owner.getByText("The gateway's keys made every signature").waitFor();

  // At the demo's $1 a million tokens, this prompt could cost twice the budget.
  await chat.send("parcel ".repeat(300));
  await chat.last
    .getByRole("alert")
    .getByText(/budget.*Nothing was charged/)
    .waitFor();
  expect(await spent()).toBe(charge);
  await inspect(chat.page, "journey-budget");

  await chat.page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));
  await chat.page.reload();
  await chat.button("Unlock").waitFor();
  expect(await chat.page.getByText("parcel").count()).toBe(0);
  await chat.unlock();
  await chat.list.getByText("Where is my parcel?").click();
  await chat.replies.first().getByText("Where is my parcel?").waitFor();

  const operator = await browser.open(stack.links.operator);
  await goTo(operator, "Reconciliation");
  await button(operator, "Reconcile now").click();
  await operator.getByText("The books agree").waitFor();
}, 180_000);
