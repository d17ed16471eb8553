import { expect, test } from "vitest";
import { inspect, useBrowser } from "../support/browser.ts";
import { button, openOperator, openScreen, press } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { error } from "../support/replies.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

test("Funds says how credit is added, and lists a refund, whose receipt is held against the page", async () => {
  const account = await gateway.account("1");
  const cheap = await gateway.offer({ reply: error(500) });
  const pricing = { prompt: "0.000002", completion: "0.000004" };
  const dear = await gateway.offer({ model: cheap.model, spec: { pricing } });
  await account.chat(cheap.model, { provider: { order: [cheap.id, dear.id] } });
  for (const job of ["journal-backstop", "refunds"])
    await gateway.admin.data("POST", `/admin/jobs/${job}/run`);

  const page = await openScreen(browser, account.key, "Funds");
  await page.getByText(account.id).waitFor();
  const row = page.getByRole("row", { name: "Its first provider failed, and a dearer one served it." });
  await row.getByText("$0.00002", { exact: true }).waitFor();
  await inspect(page, "funds-no-chain");
  expect(await page.locator("main h2").allInnerTexts()).toEqual(["Add funds", "Refunds"]);
  await press(row, "Receipt");
  await page.getByText("The receipt is sound.").waitFor();

  await page.route("**/api/v1/refunds?*", async (route) => {
    const json = await (await route.fetch()).json();
    json.data[0].amount_usd = "0.00003";
    await route.fulfill({ json });
  });
  await page.reload();
  await press(row, "Receipt");
  await page.getByText("The receipt does not verify.").waitFor();
});

test("no wallet is offered at sign-in, and the treasury says how to get a chain", async () => {
  const page = await browser.open("/console");
  await page.waitForLoadState("networkidle");
  await button(page, "Use a passkey").waitFor();
  expect(await button(page, "Use a wallet").count()).toBe(0);

  const operator = await openOperator(browser, gateway, "treasury");
  await operator.getByText("This gateway has no chain").waitFor();
  await inspect(operator, "treasury-no-chain");
});
