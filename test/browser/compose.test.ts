import { expect, test } from "vitest";
import { HOSTILE, inspect, saved, useBrowser } from "../support/browser.ts";
import { button, goTo, openScreen } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { expectCovered, inTurn } from "../support/legs.ts";
import { answer, error } from "../support/replies.ts";

const gateway = useGateway({ variables: { PUBLIC_RANKINGS: "true" } });
const browser = useBrowser(gateway);

const field = (page, label) => page.getByLabel(label, { exact: true });
const rowsOf = (page, name) => page.getByRole("table", { name, exact: true }).locator("tbody tr");

async function run(page, values, verifiedLegs) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
  await button(page, "Run").click();
  await page
    .getByText("Verified in this browser")
    .nth(verifiedLegs - 1)
    .waitFor();
}

test("the workbench runs each tool, and checks each leg's receipt", async () => {
  const provider = await gateway.offer({ reply: answer(`${HOSTILE} [P2] [P9]`) });
  const { model } = provider;
  const page = await openScreen(browser, (await gateway.account()).key, "Workbench");
  const file = {
    name: "policy.txt",
    mimeType: "text/plain",
    buffer: Buffer.from("\uFEFFRefunds take a week.\r\n"),
  };
  await field(page, "More documents").setInputFiles(file);
  await run(page, { Document: "The shop opens at nine.", Question: "Refunds?", Model: model }, 1);
  expect(await page.locator(".compose-quote p").allTextContents()).toEqual([
    `${HOSTILE} [P2] [?]`,
    "Refunds take a week.",
  ]);
  await expectCovered(gateway, JSON.parse((await saved(page, button(page, "Save the legs"))).text).legs[0]);
  await inspect(page, "workbench-rag");

  await page.getByText("Council", { exact: true }).click();
  provider.reply = inTurn(
    "Four",
    "Four",
    "No idea.",
    "Four",
    "Four",
    '{"best": 2, "reason": "It is short."}',
  );
  await run(page, { Prompt: "Two and two?", "Member 1": model, "Member 2": model, Judge: model }, 3);
  expect(await page.getByRole("alert").textContent()).toContain("$0.00006 was charged");
  await button(page, "Run").click();
  await page.getByText("It is short.").waitFor();
  await page.getByText("$0.00006 in all").waitFor();
  await inspect(page, "workbench-council");

  await page.getByText("JSON check", { exact: true }).click();
  provider.reply = inTurn('{"city": 1}', '{"city": "Oslo"}');
  await run(page, { Prompt: "A city?", Model: model }, 2);
  await page.getByText("The answer fits the schema.").waitFor();
  await page.getByText("/city: Instance type").waitFor();
  await inspect(page, "workbench-json");

  await page.getByText("Dual run", { exact: true }).click();
  await gateway.offer({ model });
  // What the page shows is compared with what was signed.
  await page.route("**/api/v1/dual", async (route) => {
    const json = await (await route.fetch()).json();
    json.data.legs[1].response = json.data.legs[0].response;
    await route.fulfill({ json });
  });
  await run(page, { Prompt: "Hello", Model: model, "Most to spend": "$0.05" }, 1);
  await page.getByText("The two answers differ.").waitFor();
  await page.getByText("Does not verify").waitFor();
  await inspect(page, "workbench-dual");
});

test("apps, projects and teams show in activity and rankings, and the reports add up", async () => {
  const [account, dear] = [await gateway.account(), await gateway.offer()];
  const { model } = dear;
  const broken = await gateway.offer({ model, reply: error(500) });
  const { id: team_id } = await account.data("POST", "/api/v1/teams", { name: "Support" });
  const headers = {
    "x-title": "<b>Desk</b>",
    "http-referer": "https://desk.example/a",
    "x-waybill-project": "tickets",
  };
  const cached = { cache: { mode: "exact" }, provider: { order: [broken.id, dear.id] } };
  for (let round = 0; round < 2; round++) await account.chat(model, cached, { headers });
  await (await account.newKey({ team_id })).chat(model, { provider: { only: [broken.id] } });
  await gateway.offer({ model, spec: { pricing: { prompt: "0.0000005", completion: "0.000001" } } });
  const DESK = "<b>Desk</b> (desk.example)";

  const page = await openScreen(browser, account.key, "Activity");
  await field(page, "Team").selectOption("Support");
  await expect.poll(() => rowsOf(page, "Calls").count()).toBe(1);
  await field(page, "Team").selectOption("All");
  await field(page, "Project").fill("Tickets");
  await field(page, "Project").press("Enter");
  await expect.poll(() => rowsOf(page, "Calls").count()).toBe(2);
  await inspect(page, "activity-project");
  await rowsOf(page, "Calls").first().getByRole("link").click();
  await page.locator(".facts").getByText(DESK).waitFor();
  await page.locator(".facts").getByRole("link", { name: "tickets" }).waitFor();

  await goTo(page, "Rankings");
  await button(page, `List publicly ${DESK}`).click();
  await page.getByText("Anyone").waitFor();
  expect(await rowsOf(page, "Apps").allTextContents()).toEqual([`1. ${DESK}230$0.00002`]);
  await inspect(page, "rankings");
  await button(page, `Forget ${DESK}`).click();
  await rowsOf(page, "Apps").getByText("All others").waitFor();

  await goTo(page, "Reliability");
  await page.locator(".stat").getByText("66.66%").waitFor();
  await rowsOf(page, "Reliability by provider").getByText("2 server error").waitFor();
  await inspect(page, "reliability");

  await goTo(page, "Savings");
  await page.getByText("1 call served free").waitFor();
  await rowsOf(page, "Cheaper offers").getByText("about $0.00001").waitFor();
  await inspect(page, "savings");
});
