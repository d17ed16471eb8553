import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { HOSTILE, inspect, saved, tabTo, useBrowser } from "../support/browser.ts";
import { runCli } from "../support/cli.ts";
import { button, goTo, openScreen, submit } from "../support/console.ts";
import { scratchDir } from "../support/database.ts";
import { startGateway } from "../support/gateway.ts";
import { gated } from "../support/replies.ts";
import { appendAged } from "../support/rows.ts";
import { addMovements, copyCall, newCallId } from "../support/statements.ts";

// Not useGateway: a past month is written straight to the ledger, so these books do not reconcile.
const gateway = {};
const browser = useBrowser(gateway);
const world = {};

const MONTH = new Date().toISOString().slice(0, 7);

beforeAll(async () => {
  Object.assign(gateway, await startGateway());
  const { model } = await gateway.offer();
  const account = await gateway.account();
  const app = await account.newKey({ name: HOSTILE, limit: "2.5" });
  await account.chat(model);
  await app.chat(model);
  await app.generation((await app.chat(model)).id);
  await gateway.admin.data("POST", "/admin/jobs/anchor/run");
  Object.assign(world, { model, account, app });
});
afterAll(() => gateway.stop());

const cellsOf = (page, name) =>
  page
    .getByRole("table", { name })
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

/** Changes a route's replies on their way to the page. */
const tamper = (page, url, change) =>
  page.route(url, async (route) => {
    const json = await (await route.fetch()).json();
    change(json);
    await route.fulfill({ json });
  });

function folderOf(files) {
  const dir = scratchDir();
  for (const { name, bytes } of files) writeFileSync(join(dir, name), bytes);
  return dir;
}

test("a statement is checked, made out to a business, and saved; one that was altered fails", async () => {
  const page = await openScreen(browser, world.account.key, "Statements");
  await page.getByText("It is signed, and adds up.").waitFor();
  expect(await cellsOf(page, "Balance")).toEqual([
    ["Opening balance", "", "$0.00000"],
    ["Credits", "1", "$5.00000"],
    ["Adjustments", "0", "$0.00000"],
    ["Charges for calls", "3", "-$0.00006"],
    ["Balance so far", "", "$4.99994"],
  ]);
  await expect.poll(() => cellsOf(page, "Charges by key")).toContainEqual([HOSTILE, "2", "$0.00004"]);

  await tabTo(page, button(page, "Business details"));
  await page.keyboard.press("Enter");
  await page.getByLabel("Name").fill("=1+1");
  await page.getByLabel("Address").fill(`${HOSTILE}\nSecond line`);
  await inspect(page, "business");
  await submit(page, "Save");
  await page.getByRole("article").getByText("Second line").waitFor();
  await inspect(page, "statement");
  expect((await saved(page, button(page, "CSV"))).text).toContain("business_name,'=1+1");
  const json = await saved(page, button(page, "Signed JSON"));
  expect(await runCli(["verify", folderOf([json]), "--url", gateway.url])).toMatchObject({ code: 0 });

  await page.getByLabel("Lane report").check();
  await page.getByText("3 calls").waitFor();
  expect(await cellsOf(page, "Calls by lane")).toEqual([
    [world.model, expect.any(String), "public", "3", "$0.00006"],
  ]);
  await inspect(page, "lanes");

  await tamper(page, "**/statements/*", ({ data }) => Object.assign(data.statement, { closing_pico: "1" }));
  await page.getByRole("radio", { name: "Statement" }).check();
  await page.getByText("differs from what is signed, at statement.closing_pico").waitFor();
  await page.getByRole("article").getByText("failed its check").waitFor();
});

test("a full past month prints on two pages of A4 or Letter, with nothing of the console", async () => {
  const account = await gateway.account();
  const { hash } = await account.data("GET", "/api/v1/key");
  await account.data("PUT", "/api/v1/business-details", {
    name: "Example Freight Ltd",
    address: "1 Example Quay\nExampleton EX1 2AB",
    tax_id: "GB000000000",
    reference: "PO-1042",
  });
  const charges = Array.from({ length: 31 }, (_, day) => {
    const at = new Date(Date.UTC(2025, 2, day + 1)).toISOString();
    return { kind: "charge", pico: -1_250_000_000 * (day + 1), id: newCallId(), key: hash, at };
  });
  const credit = { kind: "credit", pico: 25_000_000_000_000, at: "2025-02-01T00:00:00Z" };
  await account.data("GET", "/api/v1/audit");
  await addMovements(gateway, account.id, [credit, ...charges]);
  const page = await openScreen(browser, account.key, "Statements", { timezoneId: "America/Los_Angeles" });
  await page.goto("/console#/statements?month=2025-04");
  await page.getByText("No calls were charged").waitFor();
  await page.getByLabel("Month").selectOption({ label: "March 2025" });
  await page.getByText("Mar 1, 2025 to Mar 31, 2025").waitFor();
  await page.getByText("It is signed, and adds up.").waitFor();
  expect((await cellsOf(page, "Charges by day"))[0]).toEqual(["Mar 1, 2025", "1", "$0.00125"]);

  await page.emulateMedia({ media: "print", colorScheme: "dark" });
  expect(await page.locator("body").innerText()).toBe(await page.getByRole("article").innerText());
  for (const format of ["A4", "Letter"]) {
    const path = process.env.SCREENSHOTS && join(process.env.SCREENSHOTS, `statement-${format}.pdf`);
    const pdf = (await page.pdf({ format, path })).toString("latin1");
    expect(pdf.match(/\/Type \/Page\b/g)).toHaveLength(2);
  }
});

test("a month's pack of two parts is fetched, checked, and saved as files that both verifiers take", async () => {
  const account = await gateway.account();
  const { model } = await gateway.offer({ spec: { pricing: { prompt: "0", completion: "0" } } });
  await copyCall(gateway, account, await account.chat(model), 2000);
  const page = await openScreen(browser, account.key, "Statements");
  await page.getByRole("link", { name: "Proof pack", exact: true }).click();
  await inspect(page, "packs-empty");
  page.setDefaultTimeout(60_000);
  const second = gated();
  await page.route(/proof-pack.*cursor=/, (route) => second.opened.then(() => route.continue()));
  await button(page, "Fetch and check").click();
  await page.getByText("Fetching: 1 of 2 parts done").waitFor();
  await inspect(page, "pack-fetching");
  second.open();
  await page.getByText("is exactly its receipts: 2001 charges").waitFor();
  await inspect(page, "pack");

  const downloads = [];
  page.on("download", (download) => downloads.push(download));
  await button(page, "Save 3 files").click();
  await expect.poll(() => downloads.length, { timeout: 20_000 }).toBe(3);
  const names = downloads.map((download) => download.suggestedFilename());
  expect(names).toEqual(["statement", "part-0001", "part-0002"].map((name) => `pack-${MONTH}-${name}.json`));
  const dir = scratchDir();
  await Promise.all(downloads.map((download, index) => download.saveAs(join(dir, names[index]))));
  const { code, stdout } = await runCli(["verify", dir, "--url", gateway.url]);
  expect([code, stdout.join("\n")]).toEqual([0, expect.stringContaining("is exactly its receipts: 2001")]);
  await page.goto("/verify");
  await page.getByLabel("Or choose files").setInputFiles(names.map((name) => join(dir, name)));
  await button(page, "Verify").click();
  await page.getByText("is exactly its receipts: 2001 charges").waitFor();
}, 180_000);

test("an inference key gets a pack of its own calls; bad days are refused, and a missing receipt fails", async () => {
  const page = await openScreen(browser, world.app.key, "Proof packs");
  expect(await page.getByRole("link", { name: /Statements|Audit log/ }).count()).toBe(0);
  await button(page, "Fetch and check").click();
  await page.getByText("The pack holds.").waitFor();
  await page.getByText("2 charges, $0.00004 in all").waitFor();

  await page.getByLabel("Some days").check();
  await page.getByLabel("First day").fill("2025-01-01");
  await button(page, "Fetch and check").click();
  await page.getByRole("alert").getByText("at most 31").waitFor();
  await page.getByLabel("First day").fill(`${MONTH}-01`);
  await tamper(page, /proof-pack\?/, ({ data }) => data.receipts.pop());
  await button(page, "Fetch and check").click();
  await page.getByText("The pack does not hold.").waitFor();
  await inspect(page, "pack-failed");
});

test("the audit log reads newest first in words, exports for the command, and shows an edited row or seal", async () => {
  const account = await gateway.account();
  const { hash } = await account.newKey({ name: HOSTILE });
  for (let rpm = 1; rpm <= 48; rpm++)
    await account.data("PATCH", `/api/v1/keys/${hash}`, { rpm, limit: "2.5" });
  const page = await openScreen(browser, account.key, "Audit log");
  await page.getByText("The chain is sound.").click();
  await page.getByText("over 52 entries").waitFor();
  await page.getByText(`Edited the key ${HOSTILE}`).first().waitFor();
  const rows = await cellsOf(page, "Audit log");
  expect(rows.map((cells) => cells[3])).toEqual(Array.from({ length: 50 }, (_, index) => `${52 - index}`));
  expect(rows[0][0]).toContain(
    "Changed requests a minute. Result: requests a minute 48 · scope inference · budget $2.50",
  );
  await button(page, "Next").click();
  await page.getByText("Opened the account").waitFor();
  expect((await cellsOf(page, "Audit log")).map((cells) => cells.slice(0, 2))).toEqual([
    ["Created the key Management keyscope account", "The operator"],
    ["Opened the account", "The operator"],
  ]);
  await button(page, "Previous").click();
  await inspect(page, "audit");

  const file = await saved(page, button(page, "Export JSON"));
  const keys = { name: "keys.json", bytes: (await account.request("GET", "/.well-known/jwks.json")).bytes };
  const cwd = folderOf([file, keys]);
  const { code, stdout } = await runCli(["verify", "audit", file.name, "--keys", keys.name], { cwd });
  expect([code, stdout[0]]).toEqual([0, expect.stringContaining("is sound: 52 entries")]);

  await tamper(page, "**/api/v1/audit?*", (json) => Object.assign(json, { retention_seconds: 1 }));
  await page.reload();
  await page.getByText("not the ones that the gateway signed").waitFor();
  await page.unrouteAll({ behavior: "wait" });
  await gateway.db.run([
    { query: "set local session_replication_role = replica", params: [] },
    { query: "update audit set actor = 'nobody' where chain = $1 and seq = 3", params: [account.id] },
  ]);
  await goTo(page, "Keys");
  await goTo(page, "Audit log");
  await page.getByText("entry 3 does not match its hash").waitFor();
});

test("the operator's own chain is on the operator's pages, and a long one is checked when that is asked for", async () => {
  await appendAged(gateway.db, "operator", Array(5000).fill(0));
  const { id } = await gateway.offer();
  const page = await browser.open(`/operator#token=${gateway.stack.adminToken}`);
  await goTo(page, "Audit log");
  await page.getByText(`Saved the provider ${id}`).waitFor();
  await inspect(page, "operator-audit");
  await button(page, "Check the chain").click();
  await page.getByText("The chain is sound.").waitFor();
});
