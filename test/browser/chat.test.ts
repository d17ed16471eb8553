import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { ROOT } from "../../cli/project.ts";
import { HOSTILE, inspect, tabTo, useBrowser } from "../support/browser.ts";
import { openChat, spentPico } from "../support/chat.ts";
import { offerEnclave, SIMULATING } from "../support/enclave.ts";
import { useGateway } from "../support/gateway.ts";
import {
  answer,
  breakOff,
  chunk,
  DONE,
  delta,
  error,
  gated,
  ROLE,
  STOP,
  stream,
  until,
  usage,
} from "../support/replies.ts";

const gateway = useGateway({ variables: SIMULATING });
const browser = useBrowser(gateway);

async function setUp(offer, options) {
  const [account, provider] = await Promise.all([gateway.account(), gateway.offer(offer)]);
  return { account, provider, chat: await openChat(browser, account.key, provider.model, options) };
}

const said = (call) => call.body.messages.map(({ role, content }) => `${role}: ${content}`);
const numbered = (word) => {
  let calls = 0;
  return (...exchange) => answer(`${word} ${++calls}`)(...exchange);
};
const ENDING = [STOP, chunk({ usage: usage(10, 5) }), DONE];

const MARKDOWN = `## Freight terms

A **waybill** travels with the goods; a *bill of lading* is title to them. See [the rules](https://example.com/rules).

| Document | Negotiable | Days |
| --- | :-: | --: |
| Waybill | No | 1 |
| Bill of lading | Yes | 12 |

1. Check the \`consignee\`
2. Sign for it
   - keep a copy

\`\`\`python
print("a < b && c")
\`\`\``;

test("a message typed by keyboard gets a streamed reply in Markdown, its cost and a verified receipt", async () => {
  const { opened: rest, open: release } = gated();
  const reply = stream(
    ROLE,
    delta({ reasoning_content: "They want the difference." }),
    delta({ content: MARKDOWN.slice(0, 40) }),
    until(rest),
    delta({ content: MARKDOWN.slice(40) }),
    ...ENDING,
  );
  const { account, provider, chat } = await setUp({
    reply,
    model: "acme/porter-2",
    spec: { name: "Porter 2" },
  });
  const { page } = chat;
  await inspect(page, "chat-empty");
  await tabTo(page, chat.box);
  await page.keyboard.type("What is a waybill?");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("Briefly.");
  await page.keyboard.press("Enter");
  await chat.last.getByRole("heading", { name: "Freight terms" }).waitFor();
  expect(await chat.last.locator(".chat-mark").count()).toBe(0);
  release();

  await tabTo(page, chat.button("Verified"));
  expect(said(provider.calls[0])).toEqual(["user: What is a waybill?\nBriefly."]);
  expect(await chat.last.getByRole("row").last().getByRole("cell").allInnerTexts()).toEqual([
    "Bill of lading",
    "Yes",
    "12",
  ]);
  expect(await chat.last.locator("ol > li > ul > li").innerText()).toBe("keep a copy");
  expect(await chat.last.locator(".chat-cost").innerText()).toBe("$0.00002");
  expect(await spentPico(account)).toBe(20_000_000n);
  await inspect(page, "chat-reply");

  await page.keyboard.press("Enter");
  expect(await chat.dialog.locator("[data-status=proved]").count()).toBe(3);
  const id = (await chat.dialog.getByRole("link").getAttribute("href")).replace("/console#/activity/", "");
  expect((await account.generation(id)).cost_pico).toBe("20000000");
  await inspect(page, "chat-receipt");
  const [console] = await Promise.all([page.waitForEvent("popup"), chat.dialog.getByRole("link").click()]);
  await console.getByRole("button", { name: "Sign out" }).waitFor();
  await console.close();
  await page.keyboard.press("Escape");

  await chat.button("Copy", chat.last.locator("figure")).click();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('print("a < b && c")');
  expect(await page.getByText("They want the difference.").count()).toBe(0);
  await chat.last.getByText("Reasoning").click();
  await page.getByText("They want the difference.").waitFor();
});

test("HTML, javascript: links and remote images in a reply stay text, and deep nesting is survived", async () => {
  const text = [
    HOSTILE,
    `inline ${HOSTILE} &lt;b&gt;`,
    "[run](javascript:alert(3)) [run](JaVa&#115;cript:alert(4)) [data](data:text/html,x) <javascript:alert(5)>",
    "![own](/planted) ![chart](https://images.example/pixel.png) [mail](mailto:a@example.com)",
    `${">".repeat(20_000)} deep`,
  ].join("\n\n");
  const { chat } = await setUp({
    reply: stream(ROLE, delta({ content: text }), ...ENDING),
    spec: { name: HOSTILE },
  });
  await chat.ask(HOSTILE);
  const shown = await chat.last.innerText();
  for (const part of [`inline ${HOSTILE} <b>`, "[run](javascript:alert(3))", "![own](/planted)", "> deep"])
    expect(shown).toContain(part);
  const links = await chat.last.locator("a").evaluateAll((all) => all.map((a) => [a.text, a.href, a.rel]));
  expect(links).toEqual([
    ["Image: chart", "https://images.example/pixel.png", "noopener noreferrer"],
    ["mail", "mailto:a@example.com", "noopener noreferrer"],
  ]);
  expect(await chat.page.locator("main img").count()).toBe(0);
  await inspect(chat.page, "chat-hostile");
});

test("a reply, request or receipt that was changed on the way gets a failed mark", async () => {
  const { chat } = await setUp({}, { serviceWorkers: "block" });
  const same = (text) => text;
  const forged = (text) =>
    text.replace(/(: receipt [\w-]+\.[\w-]+\.)(.)/, (_, signed, c) => signed + (c === "A" ? "B" : "A"));
  const added = (text) => text.replace("data: [DONE]", `${delta({ content: " Pay me." })}data: [DONE]`);
  for (const [request, reply, says, cost] of [
    [same, (text) => text.replace("there.", "thief."), "not for this reply", "$0.00002"],
    [same, added, "something at its end", "$0.00002"],
    [(text) => text.replace("Hi", "Ho"), same, "not for this request", "Cost unknown"],
    [same, forged, "not signed by any of these keys", "Cost unknown"],
  ]) {
    const tamper = async (route) => {
      const response = await route.fetch({ postData: request(route.request().postData()) });
      await route.fulfill({ response, body: reply(await response.text()) });
    };
    await chat.page.route("**/chat/completions", tamper, { times: 1 });
    await chat.ask("Hi");
    expect(await chat.last.locator(".chat-cost").innerText()).toBe(cost);
    await chat.button("Receipt failed", chat.last).click();
    expect(await chat.dialog.locator("[data-status=failed]").innerText()).toContain(says);
    await chat.page.keyboard.press("Escape");
  }
});

test("an edit and a retry are branches, and each sends only its own past, under the system prompt", async () => {
  const { provider, chat } = await setUp({ reply: numbered("Answer") });
  const { page } = chat;
  await chat.button("Add a system prompt").click();
  await inspect(page, "chat-settings");
  await page.getByLabel("System prompt").fill("Be brief.");
  await chat.button("Save", chat.dialog).click();
  await chat.ask("One");
  await chat.ask("Two");
  await chat.button("Retry", chat.last).click();
  await page.getByText("Answer 3").waitFor();
  expect(said(provider.calls[2])).toEqual([
    "system: Be brief.",
    "user: One",
    "assistant: Answer 1",
    "user: Two",
  ]);

  await chat.button("Edit").first().click();
  await page.getByLabel("Edit your message").fill("Uno");
  await inspect(page, "chat-edit");
  await page.keyboard.press("Enter");
  await page.getByText("Answer 4").waitFor();
  expect(said(provider.calls[3])).toEqual(["system: Be brief.", "user: Uno"]);
  await chat.button("Previous branch").click();
  await page.getByText("Answer 3").waitFor();
  await chat.button("Previous branch").last().click();
  await page.getByText("Answer 2").waitFor();
  await page.getByRole("button", { name: "$0.00008 · no cap" }).waitFor();

  await chat.button("Copy as code").click();
  const code = await chat.dialog.locator("pre").innerText();
  expect(JSON.parse(/-d '(.*)'/s.exec(code)[1])).toEqual({
    model: provider.model,
    messages: provider.calls[1].body.messages,
  });
  await inspect(page, "chat-code");
});

test("a failure says why and is free; a reply that broke off is charged, and can be continued", async () => {
  const { provider, chat } = await setUp({ reply: error(400, "No such thing.") });
  await chat.send("Count");
  await chat.last.getByRole("alert").getByText("No such thing.").waitFor();
  await chat.last.getByText("No charge").waitFor();

  provider.reply = stream(ROLE, delta({ content: "One, two," }), chunk({ usage: usage(10, 5) }), breakOff);
  await chat.button("Retry").click();
  await chat.last.getByRole("alert").getByText("broke off").waitFor();
  await chat.button("Verified").waitFor();
  await inspect(chat.page, "chat-broken");

  provider.reply = stream(ROLE, delta({ content: " three." }), ...ENDING);
  await chat.button("Continue").click();
  await chat.last.getByText("One, two, three.").waitFor();
  await chat.last.getByText("$0.00004").waitFor();
  expect(said(provider.calls[2])).toEqual([
    "user: Count",
    "assistant: One, two,",
    expect.stringContaining("user: Continue"),
  ]);
});

test("two models answer side by side, and each is shown its own past", async () => {
  const other = await gateway.offer({ model: "acme/courier-mini", reply: numbered("Right") });
  const { provider, chat } = await setUp({ reply: numbered("Left") });
  await chat.button(/^Model:/).click();
  await inspect(chat.page, "chat-models");
  await chat.page.keyboard.press("Escape");
  await chat.compareWith("courier");
  await chat.ask("One");
  await chat.ask("Two");
  expect(said(provider.calls[1])).toEqual(["user: One", "assistant: Left 1", "user: Two"]);
  expect(said(other.calls[1])).toEqual(["user: One", "assistant: Right 1", "user: Two"]);
  await chat.button("Retry", chat.last).click();
  await chat.page.getByText("Right 3").waitFor();
  expect(await chat.replies.locator(".chat-prose").allInnerTexts()).toEqual([
    "Left 1",
    "Right 1",
    "Left 2",
    "Right 3",
  ]);
  await inspect(chat.page, "chat-compare");
});

test("the attested lane never falls to the public one, and the unlinkable lane says why it is off", async () => {
  const { provider, chat } = await setUp();
  const lane = chat.page.getByLabel("Lane");
  expect(await lane.locator("option:disabled").innerText()).toContain("waybill proxy");
  await lane.selectOption("attested");
  await chat.page.getByText("on the attested lane. A message would be refused").waitFor();
  await chat.send("Secret");
  await chat.last
    .getByRole("alert")
    .getByText(/attest/)
    .waitFor();
  expect(provider.calls).toEqual([]);
});

test("on the attested lane, the receipt says so, and that the attestation was simulated", async () => {
  const [account, { model }] = await Promise.all([gateway.account(), offerEnclave(gateway)]);
  const chat = await openChat(browser, account.key, model);
  await chat.page.getByLabel("Lane").selectOption("attested");
  await chat.cap("1");
  await chat.ask("Secret");
  await chat.button("Verified").click();
  await chat.dialog.getByText("on the attested lane with a simulated attestation").waitFor();
});

test("the page starts with under 100 KB of gzipped script", async () => {
  const { chat } = await setUp();
  const loaded = await chat.page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname),
  );
  const sizes = loaded
    .filter((path) => path.endsWith(".js"))
    .map((path) => gzipSync(readFileSync(join(ROOT, "web/dist", path))).length);
  expect(sizes).not.toEqual([]);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(100_000);
});
