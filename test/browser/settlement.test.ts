import { afterAll, expect, test } from "vitest";
import { DAY_MS } from "../../core/time.ts";
import { HOSTILE, inspect, saved, useBrowser } from "../support/browser.ts";
import { useChainGateway } from "../support/chain.ts";
import { button, fill, openOperator, press, save } from "../support/console.ts";
import { eventually } from "../support/gateway.ts";
import { PROBE_WRAPPER } from "../support/probe.ts";
import { listing, startOfac } from "../support/sanctions.ts";
import { bookkeeping, DEAR } from "../support/settlement.ts";

const ofac = await startOfac();
afterAll(ofac.close);
const { gateway, chain, at } = useChainGateway({ wrapper: PROBE_WRAPPER, variables: ofac.variables });
const browser = useBrowser(gateway);
const books = bookkeeping(gateway);

test("the operator gives terms, reads the totals, marks an invoice paid and sees the list's state", async () => {
  const [listed, creator, payer] = [`0x${"a".repeat(40)}`, await chain.wallet("0"), await chain.wallet("1")];
  const { model } = await gateway.offer({
    ...DEAR,
    id: "acme",
    model: "lab/model",
    options: { margin_bps: 5000 },
  });
  const page = await openOperator(browser, gateway, "settlement");
  await page.getByText("There is no list yet").waitFor();
  await inspect(page, "settlement-empty");
  ofac.file = listing([listed]);
  await books.run("sanctions");

  await press(page, "Give terms");
  await page.getByLabel("Billed", { exact: true }).selectOption("Hourly");
  await save(page, { "Provider's id": "acme" });
  await press(page, "Give terms");
  const dialog = page.getByRole("dialog");
  for (const choice of ["A model's creator", "To a wallet"]) await dialog.getByText(choice).click();
  await fill(dialog, { "Model's id": model, "Royalty, in percent": "35.05", Wallet: listed });
  await press(dialog, "Save");
  await dialog.getByText("sanctions list").waitFor();
  await inspect(page, "settlement-terms");
  await save(page, { Wallet: creator.address });

  const start = await books.next(DAY_MS);
  await payer.deposit("1");
  await at.finalise();
  await (await at.signIn(payer)).chat(model);
  await books.next(DAY_MS);
  await books.settle();
  await at.finalise();
  ofac.file = "";
  await books.run("sanctions");

  await page.clock.setFixedTime(start);
  await page.reload();
  const rowOf = (table, name) =>
    page.getByRole("table", { name: table }).getByRole("row").filter({ hasText: name });
  const cells = (await rowOf("Totals", model).innerText()).split(/\s+/).join(" ");
  expect(cells).toBe("lab/model acme 1 199K $0.30 $0.00 $0.20 $0.105 -$0.00515");
  const { text } = await saved(page, button(page, "Hours as CSV"));
  expect(text).toContain("acme,lab/model,1,198000,1000,0.3,0,0.2,0.2,0.10515,-0.00515\r\n");
  await page.getByText("The last download failed: list empty.").waitFor();
  expect(await rowOf("Invoices", model).innerText()).toMatch(/\$0\.10515\s+Paid/);
  await inspect(page, "settlement");

  await press(page, "Mark paid: $0.20 to acme");
  await save(page, { Reference: HOSTILE }, "Mark paid");
  await rowOf("Invoices", HOSTILE).waitFor();
  await eventually(async () =>
    expect(await rowOf("Payees", "acme").innerText()).toMatch(/\$0\.00\s+\$0\.00\s+\$0\.20/),
  );
  await press(page, `Edit the terms of ${model}`);
  await save(page, { "Royalty, in percent": "5" });
  await rowOf("Payees", "5% of what is charged").waitFor();
  expect(await books.payee(`royalty:${model}`)).toMatchObject({
    royalty_bps: 500,
    wallet: creator.address,
    every: "hour",
  });
  await press(page, "End the terms of acme");
  await save(page, {}, "End them");
  await rowOf("Payees", "Ended").waitFor();
  await inspect(page, "settlement-paid");
});
