import { beforeAll, expect, test } from "vitest";
import { HOSTILE, inspect, tabTo, useBrowser } from "../support/browser.ts";
import { HELLO } from "../support/client.ts";
import { useGateway } from "../support/gateway.ts";
import { fetchPack, resignerOf } from "../support/statements.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);
const world = {};

beforeAll(async () => {
  const { model } = await gateway.offer();
  const account = await gateway.account();
  const request = JSON.stringify({ model, messages: HELLO, stream: true });
  const reply = await account.request("POST", "/v1/chat/completions", request);
  await account.chat(model);
  await account.generation(reply.id);
  await gateway.admin.data("POST", "/admin/jobs/anchor/run");
  const today = new Date().toISOString().slice(0, 10);
  const [pack] = await fetchPack(account, `from=${today}&to=${today}`);
  Object.assign(world, { account, request, reply, pack });
});

const file = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });

/** Presses Verify, and gives the steps as "status: words", or the reason why there are none. */
async function verify(page, pasted) {
  if (pasted !== undefined) await page.getByLabel("Paste a receipt").fill(pasted);
  await page.getByRole("button", { name: "Verify" }).click();
  await page.locator("[aria-busy=true]").waitFor({ state: "detached" });
  await page.locator(".steps, [role=alert]").waitFor();
  const lines = await page.locator(".steps li p, [role=alert]").allTextContents();
  return lines.join("\n");
}

test("a pasted receipt is checked step by step, by keyboard", async () => {
  const page = await browser.open("/verify");
  await inspect(page, "verify-empty");
  await tabTo(page, page.getByLabel("Paste a receipt"));
  await page.keyboard.insertText(world.reply.receipt);
  await tabTo(page, page.getByRole("button", { name: "Verify" }));
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "It holds" }).waitFor();
  const steps = await page.locator(".steps").textContent();
  expect(steps).toContain(`Proved. The signed receipt says: call ${world.reply.id}`);
  expect(steps).toContain("Proved. The log commits the gateway to the receipt.");
  expect(steps).toContain("Proved. The charge is the counts times the logged prices");
  expect(steps).toContain("Not proved. Which reply it is for");
  await inspect(page, "verify");

  await page.getByLabel("Paste a receipt").pressSequentially("x");
  expect(await page.locator(".steps").count()).toBe(0);
});

test("a receipt gives the same steps however it was copied", async () => {
  const page = await browser.open("/verify");
  const { receipt, id } = world.reply;
  const clean = await verify(page, receipt);
  const reply = await world.account.request("GET", `/api/v1/receipts/${id}`);
  for (const copy of [
    `X-Receipt: ${receipt}\r\n`,
    `: receipt ${receipt}\n\n`,
    `\ufeff"${receipt}"`,
    receipt.replace(/.{72}/g, "$&\n"),
    JSON.stringify(reply.json, null, 2),
  ])
    expect(await verify(page, copy)).toBe(clean);
});

test("the browser's own checks decide, and not the gateway's word", async () => {
  const page = await browser.open("/verify");
  const [head, payload, signature] = world.reply.receipt.split(".");
  const claims = { ...JSON.parse(Buffer.from(payload, "base64url")), cost_pico: "1" };
  const forged = [head, Buffer.from(JSON.stringify(claims)).toString("base64url"), signature].join(".");
  const json = await gateway.anonymous.data("POST", "/api/v1/receipts/verify", {
    receipt: world.reply.receipt,
  });
  await page.route("**/receipts/verify", (route) => route.fulfill({ json: { data: json } }));
  expect(json.valid).toBe(true);
  expect(await verify(page, forged)).toMatch(/Failed. The receipt is not signed by any of these keys.$/);
  await page.getByRole("heading", { name: "It does not hold" }).waitFor();
  await inspect(page, "verify-failed");
});

test("a second link in the same tab gets a verdict of its own", async () => {
  const page = await browser.open(`/verify#receipt=${world.reply.receipt}`);
  await page.getByRole("heading", { name: "It holds" }).waitFor();
  const dearer = (await resignerOf(gateway))(world.reply.receipt, { cost_pico: "999" });
  await page.evaluate((receipt) => location.assign(`#receipt=${receipt}`), dearer);
  await page.getByRole("heading", { name: "It does not hold" }).waitFor();
});

test("a receipt that the gateway signed again with another charge fails, and its words stay text", async () => {
  const page = await browser.open("/verify");
  const resign = await resignerOf(gateway);
  const steps = await verify(page, resign(world.reply.receipt, { id: HOSTILE }));
  expect(steps).toContain(HOSTILE);
  const dearer = resign(world.reply.receipt, { cost_pico: "999" });
  expect(await verify(page, dearer)).toMatch(/Failed\./);
});

test("a request and its reply are checked without being sent", async () => {
  const page = await browser.open("/verify");
  const sent = [];
  page.on("request", (request) => request.postData() && sent.push(request.postDataJSON()));
  const head = `HTTP/1.1 200 OK\r\nx-receipt-salt: ${world.reply.headers.get("x-receipt-salt")}\r\n\r\n`;
  await page.getByText("Also check which request").click();
  await page.getByLabel("Request", { exact: true }).setInputFiles(file("request.json", world.request));
  await page.getByLabel("Reply", { exact: true }).setInputFiles(file("reply.txt", head + world.reply.text));
  expect(await verify(page)).toContain("Proved. It is for this request.\nProved. It is for this reply.");
  expect(sent).toEqual([{ receipt: world.reply.receipt }]);

  await page.getByLabel("Request", { exact: true }).setInputFiles(file("request.json", `${world.request} `));
  expect(await verify(page)).toMatch(/Failed. The receipt is not for this request.$/);
});

test("a proof pack is checked from a file or pasted, and one with a receipt taken out fails", async () => {
  const page = await browser.open("/verify");
  const pasted = await verify(page, JSON.stringify(world.pack));
  expect(pasted).toContain("Proved. The log commits the gateway to 2 of 2 receipts.");

  const asOnWindows = `\ufeff${JSON.stringify(world.pack, null, 2).replaceAll("\n", "\r\n")}`;
  await page.getByLabel("Or choose files").setInputFiles(file("part-1.JSON", asOnWindows));
  expect(await verify(page, "")).toBe(pasted);

  const cut = { ...world.pack.data, receipts: world.pack.data.receipts.slice(1) };
  await page.getByLabel("Or choose files").setInputFiles(file("part-1.json", JSON.stringify(cut)));
  expect(await verify(page)).toMatch(/Failed\.[^\n]*$/);
});

test("what cannot be read gets its reason, and no verdict", async () => {
  const page = await browser.open("/verify");
  expect(await verify(page, "")).toBe("There is nothing to check. Paste a receipt, or choose a file.");
  expect(await verify(page, '{"data": {')).toMatch(/^What you pasted is not JSON, nor a receipt/);
  expect(await verify(page, '{"error": {}}')).toMatch(/It is an error reply.$/);
  await page.getByLabel("Or choose files").setInputFiles(file("a.txt", Buffer.from("\ufeff{}", "utf16le")));
  expect(await verify(page, "")).toBe("a.txt is not UTF-8. Save it as UTF-8.");
});
