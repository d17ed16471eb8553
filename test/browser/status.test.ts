import { expect, test } from "vitest";
import { DAY_MS } from "../../core/time.ts";
import { HOSTILE, inspect, useBrowser } from "../support/browser.ts";
import { button, goTo, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { error } from "../support/replies.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

test("the operator confirms a suggested incident, and the status page shows it beside 90 days", async () => {
  const today = Date.now() - (Date.now() % DAY_MS);
  for (let ago = 1; ago < 60; ago++) {
    const day = new Date(today - ago * DAY_MS).toISOString();
    await gateway.db.sql(
      "insert into status_days values ($1, 'messages', 500, 100, $2)",
      day,
      ago === 9 ? "3" : "0",
    );
  }
  const [account, { model }] = [await gateway.account(), await gateway.offer({ reply: error(500) })];
  for (let call = 0; call < 10; call++) await account.chat(model);
  await gateway.admin.data("POST", "/admin/jobs/incidents/run");

  const page = await browser.open(`/operator#token=${gateway.admin.key}`);
  await goTo(page, "Incidents");
  await page.getByText("The gateway saw 10 of 10 calls fail.").waitFor();
  await button(page, "Confirm").click();
  await page.getByRole("textbox", { name: "Message" }).fill(`${HOSTILE}\nWe are on it.`);
  await inspect(page, "incident-confirm");
  await submit(page, "Publish");
  await button(page, "Update").waitFor();
  await inspect(page, "incidents");

  await page.getByRole("link", { name: "Status page" }).click();
  await page.getByText("Some calls are failing.").waitFor();
  expect(await page.getByRole("article").innerText()).toContain(HOSTILE);
  const messages = page.getByRole("region", { name: "Anthropic messages" });
  expect(await messages.innerText()).toContain("90 days: 99.949% served, half within 375 ms");
  await inspect(page, "status");
});
