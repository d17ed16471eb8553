import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import TelegramServer from "telegram-test-api";
import { describe, expect, onTestFinished, test } from "vitest";
import { listen } from "../../cli/local/http.ts";
import { A_CENT, APPROVALS, addAgent, askFor, told } from "../support/agents.ts";
import { openTestDatabase } from "../support/database.ts";
import { eventually, startGateway } from "../support/gateway.ts";
import { PLAIN_JPEG, taggedJpeg } from "../support/jpeg.ts";
import { runJob } from "../support/notices.ts";
import { freePort } from "../support/processes.ts";
import { answer, breakOff, delta, gated, hang, ROLE, stream } from "../support/replies.ts";
import { BOT_TOKEN, startBotApi, useGatewayWithBot } from "../support/telegram.ts";

const { gateway, telegram } = await useGatewayWithBot();

async function open(offer = {}, credit = "5") {
  const [account, provider] = [
    await gateway.account(credit),
    await gateway.offer({ spec: A_CENT, ...offer }),
  ];
  const key = await account.newKey();
  const heard = () => provider.calls.map(({ body }) => body.messages);
  return { account, provider, key, heard, someone: await telegram.talker(key, provider.model) };
}

test("a person gives a key, chooses a model and talks, until /forget", async () => {
  const [account, provider] = [
    await gateway.account(),
    await gateway.offer({ spec: A_CENT, reply: answer("<b>*Hi*</b>") }),
  ];
  const someone = telegram.person();
  expect(await someone.say("Hello")).toContain("send /key");
  expect(await someone.say(account.key)).toMatch(/Your message is deleted.*Choose a model/s);
  expect(someone.sent.size).toBe(1);
  expect(await someone.say("Hello")).toContain("Choose a model");
  expect(await someone.say(`/models ${provider.model.toUpperCase()}`)).toContain(provider.model);
  expect(await someone.say("/model no/such")).toBe('There is no model "no/such". /models lists them.');
  await someone.say(`/model ${provider.model}`);

  expect(await someone.say("Hello")).toBe("<b>*Hi*</b>");
  await someone.say({ text: "Why?", reply_to_message: { message_id: 1, text: "One\nTwo" } });
  expect(provider.calls.map(({ body }) => body.messages)).toEqual([
    [{ role: "user", content: "Hello" }],
    [{ role: "user", content: "> One\n> Two\n\nWhy?" }],
  ]);
  expect(await someone.say("/balance")).toContain("not linked");
  await someone.say("/forget");
  expect(await someone.say("Hello")).toContain("send /key");
  expect(await account.credits()).toMatchObject({ total_usage: 0.02, held_usd: "0" });
  expect((await account.data("GET", "/api/v1/inbox"))[0].summary).toContain("was given to telegram");
});

test("a message that may hold a key is deleted, and reaches no model", async () => {
  const { account, key, someone, heard } = await open();
  const tied = await account.newKey({ allowed_ips: ["192.0.2.0/24"] });
  const forged = key.key.slice(0, -1) + (key.key.endsWith("0") ? "1" : "0");
  const before = someone.sent.size;
  expect(await someone.say(`why does ${key.key} fail?`)).toContain("It was not used");
  expect(await someone.say({ caption: `${key.key}?`, photo: [telegram.file(PLAIN_JPEG)] })).toContain(
    "It was not used",
  );
  expect(await someone.say("/key sk-some-other-vendors")).toContain("It was not used");
  expect(await someone.say(`/key ${forged}`)).toContain("not valid");
  expect(await someone.say(`/key ${tied.key}`)).toContain("allowed_ips");
  expect([someone.sent.size, heard()]).toEqual([before, []]);

  someone.keepsMessages = true;
  expect(await someone.say(key.key)).toContain("Delete it yourself");
  await someone.say({ text: "Hi", reply_to_message: { message_id: 1, text: key.key } });
  expect(heard()).toEqual([[{ role: "user", content: "Hi" }]]);
});

test("a link code among other words links the chat, and reaches no model", async () => {
  const { account, someone, heard } = await open();
  const { url } = await account.data("POST", "/api/v1/telegram/codes");
  await someone.say({ text: "Hi", reply_to_message: { message_id: 1, text: url } });
  expect(await someone.say(`link ${url}.`)).toContain("is linked as");
  expect(heard()).toEqual([[{ role: "user", content: "Hi" }]]);
});

test("an update that comes ten times, during its call and after it, is charged and answered once", async () => {
  const gate = gated();
  const { account, someone, provider } = await open({ reply: gate.reply });
  const update = someone.updateOf("Hello");
  let answered = 0;
  const copies = Array.from({ length: 9 }, () => telegram.deliver(update).then(() => answered++));
  await eventually(() => expect(answered).toBe(8));
  gate.open();
  await Promise.all(copies);
  await telegram.deliver(update);
  expect([provider.calls.length, someone.got.slice(2)]).toMatchObject([1, [{ text: "Hello there." }]]);
  expect((await account.credits()).total_usage).toBe(0.01);
});

test("a call is under its key's rulebook, stop and switch", async () => {
  const { account, key, someone, provider } = await open();
  const path = `/api/v1/agents/${key.hash}`;
  await account.data("PUT", `${path}/policy`, { models: { deny: [provider.model] } });
  expect(await someone.say("Hello")).toContain(provider.model);
  await account.data("PUT", `${path}/policy`, { approval: { above_usd: 0 } });
  expect(await someone.say("Hello")).toContain("approval");
  await account.data("POST", `${path}/kill`);
  expect(await someone.say("Hello")).toContain("stopped");
  await account.data("DELETE", `/api/v1/keys/${key.hash}`);
  expect(await someone.say("Hello")).toContain("not valid");
  expect(provider.calls).toEqual([]);
});

test("a balance below the worst case buys the longest answer that fits", async () => {
  const { someone, provider } = await open({ spec: {} }, "0.001");
  expect(await someone.say("Hello")).toBe("Hello there.");
  // The prompt is 20 bytes, or $0.00002, which leaves 490 tokens at $0.000002.
  expect(provider.calls[0].body.max_tokens).toBe(490);
});

test("a command in an answer cannot be tapped, as one in the bot's own words can", async () => {
  const text = `${"word ".repeat(900)}😀 Tap /StartAll, or see https://example.test/menu`;
  const { someone } = await open({ reply: answer(text) });
  expect(await someone.say("Hello")).toBe(text);
  expect(someone.got.at(-1).taps).toEqual(["https://example.test/menu"]);
  await someone.say("/help");
  expect(someone.got.at(-1).taps).toContain("/startall");
});

test("a long answer comes in several messages, up to a limit, and a broken one says so", async () => {
  const long = `${"😀".repeat(999)} `.repeat(5).trim();
  const { someone } = await open({ reply: answer(long) });
  expect([await someone.say("Hello"), someone.got.length - 2]).toEqual([long, 3]);
  const endless = await open({ reply: stream(ROLE, delta({ content: "x".repeat(33_000) }), hang) });
  expect(await endless.someone.say("Hello")).toMatch(/^x{32000}\s*\[Cut off at 32000 characters/);
  const broken = await open({ reply: stream(ROLE, delta({ content: "Half" }), breakOff) });
  expect(await broken.someone.say("Hello")).toMatch(
    /^Half\n\n\[The provider's stream broke off.*charged \$0.01/,
  );
});

describe("a picture", () => {
  const sentAs = (text) => [
    { type: "text", text },
    { type: "image_url", image_url: { url: `data:image/jpeg;base64,${PLAIN_JPEG.toString("base64")}` } },
  ];

  test("reaches the model without its metadata, as a photo or as a file", async () => {
    const { someone, heard } = await open();
    const tagged = taggedJpeg("51.5N 0.1W");
    const photo = [
      telegram.file(Buffer.from("small"), { width: 9, height: 9 }),
      telegram.file(tagged),
      telegram.file(Buffer.from("huge"), { width: 9000, height: 9000, file_size: 9e6 }),
    ];
    expect(await someone.say({ photo, caption: "Where?" })).toBe("Hello there.");
    await someone.say({ document: telegram.file(tagged, { mime_type: "image/jpeg" }) });
    expect(heard().map(([{ content }]) => content)).toEqual([
      sentAs("Where?"),
      sentAs("Describe this picture."),
    ]);
  });

  test("that cannot be cleaned is not sent", async () => {
    const { someone, heard } = await open();
    const understated = telegram.file(Buffer.alloc(9e6), { file_size: 1 });
    expect(await someone.say({ photo: [telegram.file(PLAIN_JPEG.subarray(0, -2))] })).toContain(
      "not a whole JPEG",
    );
    expect(await someone.say({ photo: [understated] })).toContain("over 8 MB");
    expect(await someone.say({ document: telegram.file(PLAIN_JPEG, { mime_type: "image/png" }) })).toContain(
      "JPEGs",
    );
    expect(await someone.say({ sticker: {} })).toContain("Only text and photos");
    expect(heard()).toEqual([]);
  });
});

async function startAnother(options) {
  const another = await startGateway(options);
  onTestFinished(another.stop);
  return another;
}

test("a slow model's answer is sent as far as it got, after the webhook has been answered", async () => {
  const api = await startBotApi();
  onTestFinished(api.close);
  const slow = await startAnother({ variables: { ...api.variables, TELEGRAM_ANSWER_S: "3" } });
  await api.register(slow);
  const [account, someone] = [await slow.account(), api.person()];
  const stalls = await slow.offer({ spec: A_CENT, reply: stream(ROLE, delta({ content: "So far" }), hang) });
  const silent = await slow.offer({ spec: A_CENT, reply: hang });
  await someone.say(account.key);
  await someone.told("pays for this chat");
  for (const [{ model }, sent] of [
    [stalls, /^So far\n\n\[Cut off after 3 seconds/],
    [silent, /^\[Cut off after 3 seconds/],
  ]) {
    await someone.say(`/model ${model}`);
    await someone.told(`go to ${model}`);
    expect(await someone.say("Hello")).toBe("");
    await eventually(() => expect(someone.got.at(-1).text).toMatch(sent));
  }
  await eventually(async () =>
    expect(await account.credits()).toMatchObject({ total_usage: 0.01, held_usd: "0" }),
  );
  await slow.expectReconciled();
});

test("a link, a key and the webhook's secret outlast a rotation of APP_SECRET, and the bot can be switched off", async () => {
  const [api, database, model] = [await startBotApi(), await openTestDatabase(), "test/lasting"];
  const port = await freePort();
  let running = await startGateway({ database, port, variables: api.variables });
  onTestFinished(async () => {
    await running.stop();
    await Promise.all([api.close(), database.close()]);
  });
  const { dataDir } = running;
  async function restart(variables) {
    await running.stop();
    running = await startGateway({ database, dataDir, port, variables });
  }
  await api.register(running);
  const account = await running.account();
  await running.offer({ model, id: "lasting" });
  const someone = await api.talker(account, model, await api.linked(account));
  // A restart in the middle of a sending would hold the chat's notices for two minutes.
  const sending =
    "select 1 from notice_deliveries where status = 'pending' union all select 1 from notice_destinations where busy_until > now()";
  await eventually(async () => {
    await runJob(running, "notice-deliveries");
    expect(await database.sql(sending)).toEqual([]);
  });

  const path = join(dataDir, "secrets.json");
  const secrets = JSON.parse(readFileSync(path, "utf8"));
  writeFileSync(
    path,
    JSON.stringify({ ...secrets, app_secret: "another-secret-0123456789-abcdefghijklmnop" }),
  );
  await restart({ ...api.variables, APP_SECRET_PREVIOUS: secrets.app_secret });
  await runJob(running, "reseal");
  await restart(api.variables);
  await running.offer({ model, id: "lasting" });
  expect(await someone.say("Hello")).toContain("Hello there.");
  await account.newKey({ name: "later" });
  await someone.told("“later” was created");

  await restart({});
  const init = { headers: api.secretHeader() };
  expect(
    told(await running.anonymous.request("POST", "/telegram/webhook", someone.updateOf("Hi"), init)),
  ).toBe("401 invalid_webhook_secret");
  expect(await account.data("GET", "/api/v1/telegram")).toEqual({ enabled: false, bot: null });
  expect((await account.request("POST", "/api/v1/telegram/codes")).error.message).toContain(
    "no Telegram bot",
  );
});

test("telegram-test-api, which others wrote, drives a link, an approval and a chat", async () => {
  const port = await freePort();
  const server = new TelegramServer({ host: "127.0.0.1", port });
  await server.start();
  onTestFinished(() => server.stop());
  const other = await startAnother({
    variables: { TELEGRAM_BOT_TOKEN: BOT_TOKEN, TELEGRAM_API_URL: `http://127.0.0.1:${port}` },
  });
  // It stores a webhook's secret and does not send it, so this adds the header.
  const relay = await listen(async (request, response) => {
    const headers = { "x-telegram-bot-api-secret-token": server.webhooks[BOT_TOKEN].secret_token };
    const { status } = await other.anonymous.request("POST", request.url, await readText(request), {
      headers,
    });
    response.writeHead(status).end();
  });
  onTestFinished(relay.close);
  await other.admin.data("PUT", "/admin/telegram/webhook", { origin: relay.url });

  const [account, { model }] = [await other.account(), await other.offer({ spec: A_CENT })];
  const client = server.getClient(BOT_TOKEN, { userId: 42, chatId: 42 });
  // Until its webhook is answered it can give the next update the same number, so each is waited for.
  const say = (text) =>
    Promise.all([once(server, "AddedUserMessage"), client.sendMessage(client.makeMessage(text))]);
  const sent = (words) =>
    eventually(() => {
      const found = server.storage.botMessages.find(({ message }) => message.text.includes(words));
      expect(found, words).toBeDefined();
      return found;
    });
  await say(`/start ${(await account.data("POST", "/api/v1/telegram/codes")).code}`);
  await sent("is linked as");
  const id = await askFor(await addAgent(account, { approval: { above_usd: 0 } }), model);
  const { message, messageId } = await sent("asks to");
  const [[approve]] = message.reply_markup.inline_keyboard;
  const press = client.makeCallbackQuery(approve.callback_data, { message: { message_id: messageId } });
  await Promise.all([once(server, "AddedUserCallbackQuery"), client.sendCallback(press)]);
  expect((await sent("Approved by")).messageId).toBe(messageId);
  expect((await account.data("GET", `${APPROVALS}/${id}`)).status).toBe("approved");
  const turns = { [`/key ${account.key}`]: "pays for", [`/model ${model}`]: "go to", Hello: "Hello there." };
  for (const [text, reply] of Object.entries(turns)) await say(text).then(() => sent(reply));
});
