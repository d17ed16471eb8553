import { expect, test } from "vitest";
import { HOSTILE, inspect, useBrowser } from "../support/browser.ts";
import { fill, openOperator, press, submit } from "../support/console.ts";
import { useFacilitator } from "../support/facilitator.ts";

const { gateway, chain, post, listing } = useFacilitator();
const browser = useBrowser(gateway);

test("the operator finds a hidden listing that holds another's URL, and removes it", async () => {
  const page = await openOperator(browser, gateway, "listings");
  await page.getByText("No listings").waitFor();
  await inspect(page, "listings-empty");

  const [squatter, owner] = [await chain.wallet("0"), await chain.wallet("0")];
  const resource = "https://api.example.com/weather";
  const list = async (wallet, fields) => post("/listings", await listing(wallet, fields));
  await list(squatter, { resource, listed: false, description: HOSTILE });
  await list(owner, { resource: `https://api.example.com/${"long".repeat(200)}`, tags: ["tides"] });
  const [id] = (await list(owner, { resource })).error.message.match(/lst-\w+/);
  await page.reload();
  const rows = page.getByRole("table", { name: "Listings" }).getByRole("row");
  await rows.filter({ hasText: HOSTILE }).getByText("Hidden by its seller").waitFor();
  await inspect(page, "listings");

  await fill(page, { Search: id });
  await rows.filter({ hasText: "tides" }).waitFor({ state: "detached" });
  await press(page, `Remove ${resource}`);
  await submit(page, "Remove listing");
  await rows.getByText("Removed", { exact: true }).waitFor();
  expect((await list(owner, { resource })).status).toBe(200);
});
