import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { HOSTILE, inspect, saved, tabTo, useBrowser } from "../support/browser.ts";
import { chatOn, linkTo, openChat, PASSPHRASE } from "../support/chat.ts";
import { scratchDir } from "../support/database.ts";
import { eventually, useGateway } from "../support/gateway.ts";
import { answer, delta, pause, ROLE, stream } from "../support/replies.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

const echo = (response, body) =>
  answer(
    `Heard ${body.messages.length}: ${[body.messages.at(-1).content].flat()[0].text ?? body.messages.at(-1).content}`,
  )(response, body);

async function setUp() {
  const [account, provider] = await Promise.all([gateway.account(), gateway.offer({ reply: echo })]);
  const open = () => openChat(browser, account.key, provider.model);
  return { account, provider, open, chat: await open(), link: linkTo(account.key, provider.model) };
}

const databases = (page) => page.evaluate(() => indexedDB.databases());
const titles = (chat) => chat.list.getByRole("listitem").allInnerTexts();
/** The page asks before it is left for as long as anything is unsaved. */
const whenSaved = (page) =>
  page.waitForFunction(() => dispatchEvent(new Event("beforeunload", { cancelable: true })));

async function reload(chat) {
  await whenSaved(chat.page);
  await chat.page.reload();
}

test("nothing is stored until history is on; then it survives a reload, locks, and is forgotten", async () => {
  const { chat } = await setUp();
  const { page } = chat;
  await chat.ask("Tariffs on tea");
  expect(await databases(page)).toEqual([]);
  await chat.submit(
    "Turn on history",
    { Passphrase: PASSPHRASE, "The same again": "another one" },
    "Turn on",
  );
  await chat.dialog.getByText("The two passphrases differ.").waitFor();
  await inspect(page, "chat-turn-on");
  await page.keyboard.press("Escape");
  await chat.turnOn();
  expect(await databases(page)).toEqual([{ name: "waybill-chat", version: 1 }]);

  await reload(chat);
  await tabTo(page, chat.button("Unlock"));
  expect(await titles(chat)).toEqual([]);
  await page.keyboard.press("Enter");
  await chat.dialog.getByLabel("Passphrase").pressSequentially("not the one\n");
  await chat.dialog.getByText("That is not the passphrase.").waitFor();
  await inspect(page, "chat-unlock");
  await chat.dialog.getByLabel("Passphrase").fill(PASSPHRASE);
  await page.keyboard.press("Enter");
  await chat.button("Lock").waitFor();
  await tabTo(page, chat.button("Tariffs on tea"));
  await page.keyboard.press("Enter");
  await chat.last.getByText("Heard 1: Tariffs on tea").waitFor();
  await chat.button("Verified").waitFor();

  await chat.box.fill("A draft on tea");
  await chat.button("Lock").click();
  await chat.button("Unlock").waitFor();
  expect(await page.locator("body").innerText()).not.toContain("tea");
  expect(await chat.box.inputValue()).toBe("");
  await chat.box.fill("Another draft");
  await chat.submit("Forget", {}, "Forget everything");
  await chat.button("Turn on history").waitFor();
  expect(await chat.box.inputValue()).toBe("");
  expect(await databases(page)).toEqual([]);
});

test("folders give instructions, search finds a reply, and prompts and answers are kept", async () => {
  const { provider, chat } = await setUp();
  const { page } = chat;
  await chat.turnOn();
  await chat.submit("New folder", { Name: "Customs", Instructions: "Cite the tariff code." });
  await chat.submit("New folder", { Name: HOSTILE });
  await chat.button("New chat in Customs").click();
  await chat.button("Prompt library").click();
  await chat.submit("New prompt", { Name: "Classify", Prompt: "Classify these goods:" });
  await chat.button("Edit Classify").waitFor();
  await inspect(page, "chat-prompts");
  await chat.button(/^Classify/).click();
  await chat.ask(`${await chat.box.inputValue()} green tea`);
  expect(provider.calls[0].body.messages).toEqual([
    { role: "system", content: "Cite the tariff code." },
    { role: "user", content: "Classify these goods: green tea" },
  ]);
  await chat.button("Save", chat.last).click();
  await chat.button("New chat").click();
  await chat.ask("Demurrage rates");
  await inspect(page, "chat-folders");

  await reload(chat);
  await chat.unlock();
  await page.getByLabel("Search the chats").fill("GREEN heard");
  await chat.list.getByText("Found").waitFor();
  expect(await titles(chat)).toEqual([expect.stringContaining("tea\n…these goods: green tea")]);
  await chat.list.getByRole("button").click();
  await chat.button("Chat settings").click();
  expect(await page.getByLabel("Folder", { exact: true }).locator(":checked").innerText()).toBe("Customs");
  await chat.submit("Delete this chat", {}, "Delete");
  await page.getByText("No chat has those words.").waitFor();
  await chat.button("Saved answers").click();
  await chat.dialog.getByText("Heard 2: Classify these goods: green tea").waitFor();
  await inspect(page, "chat-answers");
  await page.keyboard.press("Escape");

  await page.setViewportSize({ width: 375, height: 740 });
  await chat.button("Chats").click();
  await inspect(page, "chat-drawer");
  await chat.button("Demurrage rates", chat.dialog).click();
  await chat.last.getByText("Heard 1: Demurrage rates").waitFor();
});

test("two tabs that cannot hear each other lose nothing of one chat, and a lock reaches both", async () => {
  const { chat, link } = await setUp();
  await chat.turnOn();
  await chat.ask("Shared");
  const other = chatOn(await chat.page.context().newPage());
  await other.page.goto(link);
  await other.unlock();
  await other.button("Shared").click();
  await chat.ask("Live");
  await other.last.getByText("Heard 3: Live").waitFor();

  // As if both wrote in the same instant.
  for (const { page } of [chat, other])
    await page.evaluate(() => {
      BroadcastChannel.prototype.postMessage = () => {};
    });
  await chat.submit("Chat settings", { Title: "Renamed" });
  await chat.ask("From the first");
  await whenSaved(chat.page);
  await other.ask("From the second");
  await other.cap("3");
  await whenSaved(other.page);

  await reload(chat);
  await chat.unlock();
  await chat.button("Renamed").click();
  await chat.last.getByText("Heard 5: From the second").waitFor();
  await chat.button("Previous branch").click();
  await chat.last.getByText("Heard 5: From the first").waitFor();
  await chat.button("Spending cap: $0.00008 of $3.00").waitFor();
  await chat.button("Lock").click();
  await other.button("Unlock").waitFor();
  expect(await other.replies.count()).toBe(0);
});

test("a damaged record and a cleared database are reported, and cost nothing else", async () => {
  const { chat } = await setUp();
  await chat.turnOn();
  await chat.ask("Sound");
  await chat.page.evaluate(async () => {
    const database = await new Promise((done) => {
      indexedDB.open("waybill-chat").onsuccess = ({ target }) => done(target.result);
    });
    database.transaction("records", "readwrite").objectStore("records").put(new Uint8Array(40), "broken");
    database.close();
  });
  await reload(chat);
  await chat.unlock();
  await chat.page.getByText("1 record of the history could not be read.").waitFor();
  await chat.button("Sound").click();

  await chat.page.evaluate(() => void indexedDB.deleteDatabase("waybill-chat"));
  await chat.ask("After");
  await chat.page.getByText("The last change is not saved.").waitFor();
  expect(await databases(chat.page)).toEqual([]);
  await chat.turnOn();
  await reload(chat);
  await chat.unlock();
  await chat.button("Sound").click();
  await chat.last.getByText("Heard 3: After").waitFor();
});

test("when the browser is full, nothing claims to be saved, and deleting a chat makes room", async () => {
  const { chat } = await setUp();
  await chat.turnOn();
  await chat.ask("Old");
  await whenSaved(chat.page);
  const { name, bytes } = await saved(chat.page, chat.button("Export"));
  await chat.page.evaluate(() => {
    const { put } = IDBObjectStore.prototype;
    // Full, until a record as small as a deletion takes the place of a chat.
    IDBObjectStore.prototype.put = function (value, key) {
      if (value.length > 200) throw new DOMException("", "QuotaExceededError");
      IDBObjectStore.prototype.put = put;
      return put.call(this, value, key);
    };
  });
  await chat.button("New chat").click();
  await chat.ask("Recent");
  await chat.button("Lock").click();
  await chat.page.getByText("It was not locked").waitFor();
  await chat.button("Import").click();
  await chat.dialog.getByLabel("Exported file").setInputFiles({ name, mimeType: "", buffer: bytes });
  await chat.dialog.getByLabel("Its passphrase").fill(PASSPHRASE);
  await chat.button("Import", chat.dialog).click();
  await chat.dialog.getByText("The browser has no room for it.").waitFor();
  await chat.button("Close").click();

  await chat.button("Old").click();
  await chat.button("Chat settings").click();
  await chat.submit("Delete this chat", {}, "Delete");
  await reload(chat);
  await chat.unlock();
  expect(await titles(chat)).toEqual(["Recent"]);
});

test("an import that a lock overtakes shows nothing of its file", async () => {
  const { chat } = await setUp();
  const { page } = chat;
  await chat.turnOn();
  await chat.ask("Private");
  const { name, bytes } = await saved(page, chat.button("Export"));
  await page.evaluate(() => {
    const { text } = File.prototype;
    const slowDisk = new Promise((resolve) => Object.assign(window, { finishReading: resolve }));
    File.prototype.text = function () {
      return slowDisk.then(() => text.call(this));
    };
    const { parse } = JSON;
    JSON.parse = (json) => {
      window.hasRead ||= json.startsWith('[{"kind"');
      return parse(json);
    };
  });
  await chat.button("Import").click();
  await chat.dialog.getByLabel("Exported file").setInputFiles({ name, mimeType: "", buffer: bytes });
  await chat.dialog.getByLabel("Its passphrase").fill(PASSPHRASE);
  await chat.button("Import", chat.dialog).click();
  await chat.button("Close").click();
  await chat.button("Lock").click();
  await chat.button("Unlock").waitFor();
  await page.evaluate(() => window.finishReading());
  await page.waitForFunction(() => window.hasRead);
  expect(await titles(chat)).toEqual([]);
});

test("a reply that a reload cut off has its charge found afterwards", async () => {
  const { provider, chat } = await setUp();
  await chat.turnOn();
  provider.reply = stream(
    ROLE,
    ...Array.from({ length: 2000 }, () => [delta({ content: "more " }), pause(20)]).flat(),
  );
  await chat.send("Go on");
  await chat.last.getByText("more more").waitFor();
  await reload(chat);
  await chat.unlock();
  await chat.button("Go on").click();
  await chat.last.getByText("Not finished.").waitFor();
  await chat.button("Signed, text not verified").waitFor();
  expect(await chat.last.locator(".chat-cost").innerText()).toMatch(/^\$0\.0*[1-9]/);
});

test("an export is encrypted, and merges into another browser's history, where its receipts are checked again", async () => {
  const { chat, open } = await setUp();
  await chat.turnOn();
  await chat.ask("Exported words");
  const file = await saved(chat.page, chat.button("Export"));
  expect(file.text + atob(JSON.parse(file.text).sealed)).not.toContain("Exported words");

  const other = await open();
  await other.turnOn("a different passphrase");
  await other.ask("Already here");
  async function bring(passphrase) {
    const buffer = Buffer.from(`\ufeff${file.text.replaceAll("\n", "\r\n")}`);
    await other.dialog.getByLabel("Exported file").setInputFiles({ name: file.name, mimeType: "", buffer });
    await other.dialog.getByLabel("Its passphrase").fill(passphrase);
    await other.button("Import", other.dialog).click();
  }
  await other.button("Import").click();
  await bring("a different passphrase");
  await other.dialog.getByText("That is not the passphrase.").waitFor();
  await bring(PASSPHRASE);
  await other.dialog.getByText("Merged 1 chat").waitFor();
  await inspect(other.page, "chat-import");
  await reload(other);
  await other.unlock("a different passphrase");
  expect(await titles(other)).toEqual(["Already here", "Exported words"]);
  await other.button("Exported words").click();
  await other.button("Signed, text not verified").waitFor();

  await other.button("Chat settings").click();
  await other.submit("Delete this chat", {}, "Delete");
  await eventually(async () => expect(await titles(other)).toEqual(["Already here"]));
  await other.button("Import").click();
  await bring(PASSPHRASE);
  await eventually(async () => expect(await titles(other)).toEqual(["Already here", "Exported words"]));
});

test("no canary is readable in any store of a real profile, nor in its files", async () => {
  const [account, provider] = await Promise.all([gateway.account(), gateway.offer({ reply: echo })]);
  const profile = scratchDir();
  const context = await chromium.launchPersistentContext(profile, {
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  let stored: { text: string; records: number };
  try {
    const chat = chatOn(await context.newPage());
    await chat.page.goto(gateway.url + linkTo(account.key, provider.model));
    await chat.turnOn("CANARY passphrase");
    await chat.page.getByLabel("Search the chats").fill("CANARY search");
    await chat.submit("New folder", { Name: "CANARY folder", Instructions: "CANARY instructions" });
    await chat.submit("Chat settings", { Title: "CANARY title", "System prompt": "CANARY system" });
    await chat.button("Prompt library").click();
    await chat.submit("New prompt", { Name: "CANARY name", Prompt: "CANARY prompt" });
    await chat.button("Close").click();
    const buffer = await chat.page.screenshot({ clip: { x: 0, y: 0, width: 8, height: 8 } });
    await chat.page
      .locator("[type=file]")
      .setInputFiles({ name: "CANARY.png", mimeType: "image/png", buffer });
    await chat.button("Remove CANARY.png").waitFor();
    await chat.ask("CANARY message");
    await chat.button("Save", chat.last).click();
    await whenSaved(chat.page);
    stored = await chat.page.evaluate(everythingStored);
    // A browser saves the fields that are on a page when it is left.
    await chat.box.fill("CANARY draft");
    await chat.button("Edit").click();
    await chat.page.getByLabel("Edit your message").fill("CANARY edit");
    await chat.button("Chat settings").click();
    await chat.page.getByLabel("System prompt").fill("CANARY unsaved");
    await chat.page.goto(`${gateway.url}/console`);
    // Shows that the search of the files below can find what a page stores.
    await chat.page.evaluate(() => localStorage.setItem("control", "PLANTED"));
  } finally {
    await context.close();
  }
  // The lock, the folder, the prompt, the chat and the answer.
  expect(stored.records).toBe(5);
  expect(stored.text).not.toMatch(/CANARY|data:image\/png;base64,iVBOR/);
  const files = readdirSync(profile, { recursive: true, withFileTypes: true }).filter((file) =>
    file.isFile(),
  );
  const holding = (word) =>
    files
      .map((file) => join(file.parentPath, file.name))
      .filter((path) => ["utf8", "utf16le"].some((as) => readFileSync(path).includes(word, 0, as)));
  expect(holding("PLANTED")).not.toEqual([]);
  expect(holding("CANARY")).toEqual([]);
});

async function everythingStored() {
  const result = (request) =>
    new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
  const all = [{ ...localStorage }, { ...sessionStorage }, document.cookie, location.href, document.title];
  let records = 0;
  for (const { name } of await indexedDB.databases()) {
    const database = await result(indexedDB.open(name));
    for (const store of database.objectStoreNames) {
      const open = () => database.transaction(store).objectStore(store);
      const values = await result(open().getAll());
      records += values.length;
      all.push(await result(open().getAllKeys()), values);
    }
  }
  await navigator.serviceWorker.ready;
  for (const name of await caches.keys())
    for (const response of await (await caches.open(name)).matchAll()) all.push(await response.text());
  const asText = (_, value) => (value instanceof Uint8Array ? new TextDecoder().decode(value) : value);
  return { text: JSON.stringify(all, asText), records };
}
