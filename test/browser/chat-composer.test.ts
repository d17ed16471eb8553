import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inspect, useBrowser } from "../support/browser.ts";
import { openChat } from "../support/chat.ts";
import { scratchDir } from "../support/database.ts";
import { eventually, useGateway } from "../support/gateway.ts";

const gateway = useGateway();
const browser = useBrowser(gateway);

async function setUp(options) {
  const [account, provider] = await Promise.all([gateway.account(), gateway.offer()]);
  return { provider, chat: await openChat(browser, account.key, provider.model, options) };
}

async function drawn(page, width, height, mimeType = "image/png") {
  const url = await page.evaluate(
    ([width, height, mimeType]) => {
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      Object.assign(canvas.getContext("2d"), { fillStyle: "teal" }).fillRect(0, 0, width, height);
      return canvas.toDataURL(mimeType);
    },
    [width, height, mimeType],
  );
  return { url, file: { name: `${width}.png`, mimeType, buffer: Buffer.from(url.split(",")[1], "base64") } };
}

test("an image is sent with its message, a huge one is made smaller, and another file is refused", async () => {
  const { provider, chat } = await setUp();
  const { page } = chat;
  const attach = (...files) => page.locator("[type=file]").setInputFiles(files);
  const [small, huge] = [await drawn(page, 120, 80), await drawn(page, 4096, 1024)];
  await attach({ name: "fake.png", mimeType: "image/png", buffer: Buffer.from("text") });
  await page.getByText("fake.png is not a PNG, JPEG, WebP or GIF image.").waitFor();
  await attach({ ...small.file, buffer: small.file.buffer.subarray(0, 20) });
  await page.getByText("120.png could not be read as an image.").waitFor();
  await attach(small.file, huge.file);
  await chat.button("Remove 4096.png").waitFor();
  await inspect(page, "chat-attached");
  await chat.ask("What are these?");
  expect(provider.calls[0].body.messages[0].content).toEqual([
    { type: "text", text: "What are these?" },
    { type: "image_url", image_url: { url: small.url } },
    { type: "image_url", image_url: { url: expect.stringMatching(/^data:image\/jpeg/) } },
  ]);
  await eventually(async () =>
    expect(await page.getByAltText("4096.png").evaluate((img) => img.naturalWidth)).toBe(2048),
  );
});

test("an image can be pasted, or dropped anywhere, and is sent as what it is and not as it is named", async () => {
  const { provider, chat } = await setUp();
  const { page } = chat;
  const [png, webp] = [await drawn(page, 12, 8), await drawn(page, 12, 8, "image/webp")];
  await page.evaluate(
    async (bytes) => {
      const image = new Blob([new Uint8Array(bytes)], { type: "image/png" });
      await navigator.clipboard.write([new ClipboardItem({ "image/png": image })]);
    },
    [...png.file.buffer],
  );
  await chat.box.press("ControlOrMeta+V");
  await chat.button("Remove image.png").waitFor();

  const path = join(scratchDir(), "saved.jpg");
  writeFileSync(path, webp.file.buffer);
  const devtools = await page.context().newCDPSession(page);
  const { x, y } = await page.getByRole("heading", { name: /^Ask anything/ }).boundingBox();
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await devtools.send("Input.dispatchDragEvent", { type, x, y, data });
  await chat.button("Remove saved.jpg").waitFor();
  await chat.ask("");
  expect(provider.calls[0].body.messages[0].content.map(({ image_url }) => image_url.url)).toEqual([
    expect.stringMatching(/^data:image\/png/),
    webp.url,
  ]);
});

test("a key that an input method takes neither sends a message nor cancels an edit", async () => {
  const { provider, chat } = await setUp();
  const { page } = chat;
  // As Chromium and Firefox report it, and then as Safari does.
  async function compose(field, key) {
    await field.dispatchEvent("keydown", { key, isComposing: true });
    await field.dispatchEvent("keydown", { key, keyCode: 229 });
  }
  await chat.box.fill("にほん");
  await compose(chat.box, "Enter");
  await chat.ask("日本");
  await chat.button("Edit").click();
  const edit = page.getByLabel("Edit your message");
  await compose(edit, "Escape");
  await compose(edit, "Enter");
  await edit.fill("日本語");
  await edit.press("Enter");
  await eventually(() =>
    expect(provider.calls.map(({ body }) => body.messages.at(-1).content)).toEqual(["日本", "日本語"]),
  );
});

test("on a phone, Enter starts a new line and the button sends", async () => {
  const { provider, chat } = await setUp({ hasTouch: true, isMobile: true });
  await chat.box.pressSequentially("One\nTwo");
  await chat.button("Send").tap();
  await chat.button("Verified").waitFor();
  expect(provider.calls[0].body.messages).toEqual([{ role: "user", content: "One\nTwo" }]);
});

test("a message that is edited keeps the indent of its first line, as one that is sent does", async () => {
  const { provider, chat } = await setUp();
  await chat.ask("  a: 1\n  b: 2\n");
  await chat.button("Edit").click();
  await chat.page.getByLabel("Edit your message").press("Enter");
  await expect.poll(() => provider.calls.length).toBe(2);
  const sent = provider.calls.map(({ body }) => body.messages[0].content);
  expect(sent).toEqual(["  a: 1\n  b: 2", "  a: 1\n  b: 2"]);
});
