import { expect, test } from "vitest";
import { inspect, useBrowser } from "../support/browser.ts";
import { openChat, spentPico } from "../support/chat.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { chunk, DONE, delta, gated, pause, ROLE, stream, usage } from "../support/replies.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

/** Uses all that it may: a token for each byte of the messages' text, and every token of `max_tokens`. */
const greedy = (response, { messages, max_tokens = 1000 }) => {
  const prompt = messages.reduce((sum, { content }) => sum + content.length, 0);
  const counts = chunk({ usage: usage(prompt, max_tokens) });
  return stream(ROLE, delta({ content: "Words" }), delta({}, "length"), counts, DONE)(response);
};
const endless = stream(
  ROLE,
  ...Array.from({ length: 2000 }, () => [delta({ content: "more " }), pause(20)]).flat(),
);

const dollars = (text) => Math.round(Number(/\$([\d.]+)/.exec(text)[1]) * 1e12);

test("two greedy models share a small cap, and no retry, edit or continuation passes it", async () => {
  const account = await gateway.account();
  const left = await gateway.offer({ reply: greedy });
  const right = await gateway.offer({ reply: greedy, model: "acme/right" });
  const chat = await openChat(browser, account.key, left.model);
  await chat.cap("1,5");
  await chat.dialog.getByRole("alert").getByText("with a point").waitFor();
  await inspect(chat.page, "chat-cap");
  await chat.page.keyboard.press("Escape");
  await chat.cap("$0.001");
  await chat.compareWith("acme/right");
  await chat.ask("Hi");
  // Each has 500 millionths of a dollar: 18 for the prompt, and 241 tokens at 2.
  expect([left, right].map(({ calls }) => calls[0].body.max_tokens)).toEqual([241, 241]);
  await chat.last.getByText("This chat's cap had room for only 241 tokens.").waitFor();
  expect(await spentPico(account)).toBe(968_000_000n);

  const refusal = chat.last.getByRole("alert").getByText("This chat's cap has $0.000032 left for this reply");
  await chat.button("Continue", chat.last).click();
  await refusal.waitFor();
  await chat.button("Retry", chat.last).click();
  await chat.page.getByText("2 of 2").waitFor();
  await refusal.waitFor();
  await inspect(chat.page, "chat-over-cap");
  await chat.button("Edit").click();
  await chat.page.keyboard.press("Enter");
  await chat.last.getByRole("alert").getByText("has $0.000016 left").waitFor();
  expect([left, right].map(({ calls }) => calls.length)).toEqual([1, 1]);

  await chat.cap("0.002");
  await chat.button("Retry", chat.last).click();
  await chat.button("Verified", chat.last).waitFor();
  expect(await spentPico(account)).toBe(1_984_000_000n);
  await chat.button("Spending cap: $0.00198 of $0.002").waitFor();
});

test("a stopped reply is charged by its receipt, which a retry under the cap waits for", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: endless });
  const chat = await openChat(browser, account.key, provider.model);
  await chat.cap("0.002");
  await chat.send("Go on");
  await chat.last.getByText("more more more").waitFor();
  provider.reply = greedy;
  await chat.button("Stop").click();
  await chat.button("Retry").click();
  await chat.last.getByText("Words").waitFor();
  await chat.button("Verified").waitFor();
  const second = dollars(await chat.last.locator(".chat-cost").innerText());

  await chat.button("Previous branch").click();
  await chat.last.getByText("You stopped it.").waitFor();
  const first = dollars(await chat.last.locator(".chat-cost").innerText());
  expect(first).toBeGreaterThan(0);
  expect(provider.calls[0].wasCut).toBe(true);
  expect(await spentPico(account)).toBe(BigInt(first + second));
  // All of the cap, but for the 16 tokens that are held for a message and not used, and the rounding to a whole token.
  expect([1_983_000_000, 1_984_000_000]).toContain(first + second);
});

test("a reply that is stopped before its first word still has its charge found, and claims no more than it can", async () => {
  const account = await gateway.account();
  const gate = gated(endless);
  const provider = await gateway.offer({ reply: gate.reply });
  const chat = await openChat(browser, account.key, provider.model);
  await chat.send("Go on");
  await eventually(() => expect(provider.calls).toHaveLength(1));
  await chat.page.keyboard.press("Escape");
  await chat.last.getByText("You stopped it.").waitFor();
  gate.open();
  await chat.button("Signed, text not verified").click();
  expect(await chat.dialog.locator("[data-status=proved]").count()).toBe(2);
  expect(await chat.dialog.locator("[data-status=not_proved]").innerText()).toContain("only 0 had arrived");
  await inspect(chat.page, "chat-stopped");
  expect(BigInt(dollars(await chat.last.locator(".chat-cost").innerText()))).toBe(await spentPico(account));
});

test("a reply that is stopped while the cap refuses its full length is not asked for again", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: greedy });
  const chat = await openChat(browser, account.key, provider.model, { serviceWorkers: "block" });
  await chat.cap("0.001");
  const { opened, open } = gated();
  await chat.page.route("**/chat/completions", (route) => opened.then(() => route.continue()));
  await chat.box.fill("Hi");
  await chat.button("Send").click();
  await chat.button("Stop").press("Escape");
  await chat.last.getByText("Checking the receipt").waitFor();
  open();
  await chat.last.getByText("No charge").waitFor();
  expect(provider.calls).toEqual([]);
});

test("a call after a lock waits for the charge of the reply that it cut off, and so has the rest of the cap", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: endless });
  const chat = await openChat(browser, account.key, provider.model, { serviceWorkers: "block" });
  const { opened, open } = gated();
  await chat.page.route("**/generation?*", (route) => opened.then(() => route.continue()).catch(() => {}));
  await chat.turnOn();
  await chat.cap("0.01");
  await chat.send("Go on");
  await chat.last.getByText("more more").waitFor();
  await chat.button("Lock").click();
  await chat.button("Unlock").waitFor();
  expect(await chat.page.locator("body").innerText()).not.toMatch(/Go on|more more/);
  await chat.page.reload();
  await chat.unlock();
  await chat.button("Go on").click();
  await chat.last.getByText("more more").waitFor();
  provider.reply = greedy;
  await chat.send("And then");
  await chat.button("Stop").waitFor();
  open();
  await chat.last.getByText("Words").waitFor();
});

test("a provider that ignores max_tokens cannot pass the cap", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: (response, { messages }) => greedy(response, { messages }) });
  const chat = await openChat(browser, account.key, provider.model);
  await chat.cap("0.001");
  await chat.ask("Hi");
  expect(await spentPico(account)).toBe(1_000_000_000n);
});

test("a call whose answer was lost keeps its share of the cap", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: greedy });
  const chat = await openChat(browser, account.key, provider.model, { serviceWorkers: "block" });
  await chat.cap("0.001");
  await chat.page.route("**/chat/completions", async (route) => {
    const response = await route.fetch();
    await (response.ok() ? route.abort() : route.fulfill({ response }));
  });
  await chat.ask("Hi");
  await chat.last.getByText("Cost unknown").waitFor();
  await chat.button("Retry").click();
  await chat.last.getByRole("alert").getByText("This chat's cap has $0 left").waitFor();
  expect(await spentPico(account)).toBe(984_000_000n);
});

test("a key's budget shortens a reply, and then refuses one in plain words", async () => {
  const account = await gateway.account();
  const provider = await gateway.offer({ reply: greedy });
  const { key } = (
    await account.request("POST", "/api/v1/keys", { name: "small", limit: 0.0005, scope: "inference" })
  ).json;
  const chat = await openChat(browser, key, provider.model);
  await chat.ask("Hi");
  await chat.last
    .getByText(`This key's budget had room for only ${provider.calls[0].body.max_tokens} tokens.`)
    .waitFor();
  await chat.button("Verified").waitFor();
  await chat.send("And more");
  await chat.last
    .getByRole("alert")
    .getByText(/This key's budget has \$0\.0000\d+ left.*Nothing was charged/)
    .waitFor();
  expect(provider.calls).toHaveLength(1);
});
