import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { HOSTILE, inspect, useBrowser } from "../support/browser.ts";
import { button, goTo, openScreen, savedEdit, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { A_DOLLAR_A_CALL, answering, spend, startReceiver } from "../support/notices.ts";

const gateway = useGateway({ variables: { ALLOW_LOOPBACK: "true" } });
const browser = useBrowser(gateway);

test("an alert, a watch and preferences are set, and the alert's notice is read in the inbox", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer(A_DOLLAR_A_CALL)];
  const key = await account.newKey({ name: HOSTILE });
  const page = await openScreen(browser, account.key, "Alerts");
  await button(page, "New alert").click();
  await page.getByLabel("For", { exact: true }).selectOption(key.hash);
  await page.getByLabel("Dollars").fill("$2");
  await inspect(page, "alert-new");
  await submit(page, "Create alert");
  await button(page, "Edit").click();
  await page.getByLabel("Dollars").fill("1");
  await submit(page, "Save");
  await page.getByRole("rowheader", { name: "$1.00 spent in a day" }).waitFor();

  await button(page, "Watch a model").click();
  await page.getByLabel("Model", { exact: true }).fill(model);
  await submit(page, "Watch");
  await page.getByLabel("Weekly summary: Inbox").check();
  await button(page, "Set quiet hours").click();
  await page.getByLabel("Time zone").fill("Europe/Paris");
  await page.getByRole("dialog").getByLabel("Security change").check();
  await inspect(page, "quiet-hours");
  await submit(page, "Save");
  await page.getByText("From 22:00 to 07:00, Europe/Paris").waitFor();
  await inspect(page, "alerts");
  expect(await account.data("GET", "/api/v1/notifications/preferences")).toMatchObject({
    types: { weekly_summary: { inbox: true, webhook: false } },
    quiet_hours: { except: ["security"] },
  });
  await button(page, `Stop watching ${model}`).click();
  await page.getByText("No watched models").waitFor();

  await spend(key, model, 1);
  await goTo(page, "Inbox");
  await page.getByText(`The key “${HOSTILE}” spent $1.00`).waitFor();
  await button(page, "Mark read").last().click();
  await page.getByText("4 unread").waitFor();
  await inspect(page, "inbox");
  await page.getByLabel("Type").selectOption("spend_threshold");
  await expect.poll(() => page.getByRole("main").getByRole("listitem").count()).toBe(1);
  await button(page, "Mark all read").click();
  await page.getByText("0 unread").waitFor();
});

test("a webhook is made, tested, sent a notice again, edited, rotated and deleted", async () => {
  const [account, receiver] = [await gateway.account(), await startReceiver(answering(500))];
  const page = await openScreen(browser, account.key, "Webhooks");
  const takeSecret = async (action) => {
    await button(page.getByRole("dialog"), action).click();
    const secret = await page.getByRole("dialog").locator("code").textContent();
    await submit(page, "Done");
    return new Webhook(secret);
  };
  await button(page, "New webhook").click();
  await page.getByLabel("URL").fill(`${receiver.url}/hook`);
  await page.getByLabel("Name").fill(HOSTILE);
  await page.getByLabel("Send every type").uncheck();
  await page.getByLabel("Low balance").check();
  await inspect(page, "webhook-new");
  const first = await takeSecret("Create webhook");
  await page.getByRole("cell", { name: "Low balance" }).waitFor();
  await inspect(page, "webhooks");

  await page.getByRole("link", { name: HOSTILE }).click();
  await button(page, "Send a test").click();
  await page.getByText("HTTP 500").waitFor();
  await button(page, "Rotate secret").click();
  const second = await takeSecret("Rotate");
  receiver.reply = answering(200);
  await button(page, "Send again").click();
  await page.getByText("Delivered").waitFor();
  const { body, headers } = receiver.requests[1];
  expect([first, second].map((secret) => secret.verify(body, headers).type)).toEqual(["test", "test"]);
  await inspect(page, "webhook");

  await button(page, "Edit").click();
  await page.getByLabel("Name").fill("Pager");
  expect(await savedEdit(page)).toEqual({ name: "Pager" });
  await button(page, "Delete").click();
  await submit(page, "Delete webhook");
  await page.getByText("No webhooks").waitFor();
});
