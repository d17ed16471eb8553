export const PASSPHRASE = "correct horse battery";

/** The chat page, by what a user sees of it. */
export function chatOn(page) {
  const button = (name, within = page) =>
    within.getByRole("button", { name, exact: typeof name === "string" });
  const dialog = page.locator("dialog[open]");
  const replies = page.getByRole("article", { name: /^Reply from/ });
  const chat = {
    page,
    button,
    dialog,
    replies,
    last: replies.last(),
    box: page.getByLabel("Message", { exact: true }),
    list: page.getByRole("navigation", { name: "History" }),

    async send(text) {
      await chat.box.fill(text);
      await chat.box.press("Enter");
    },

    /** Sends a message, and waits for the mark of each reply. */
    async ask(text) {
      const before = await replies.count();
      await chat.send(text);
      await replies.nth(before).waitFor();
      for (const reply of await replies.all()) await reply.locator(".chat-mark").waitFor();
    },

    /** Fills in the form that a button opens. */
    async submit(opener, fields, action = "Save") {
      await button(opener).click();
      for (const [label, value] of Object.entries(fields))
        await dialog.getByLabel(label, { exact: true }).fill(value);
      await button(action, dialog).click();
    },

    async compareWith(model) {
      await button("Compare with a second model").click();
      await page.getByLabel("Search the models").fill(model);
      await page.keyboard.press("Enter");
    },

    cap: (usd) => chat.submit(/^Spending cap/, { "Cap, in USD": usd }),

    async turnOn(passphrase = PASSPHRASE) {
      await chat.submit(
        "Turn on history",
        { Passphrase: passphrase, "The same again": passphrase },
        "Turn on",
      );
      await button("Lock").waitFor();
    },

    async unlock(passphrase = PASSPHRASE) {
      await chat.submit("Unlock", { Passphrase: passphrase }, "Unlock");
      await button("Lock").waitFor();
    },
  };
  return chat;
}

export async function openChat(browser, key, model, options) {
  const chat = chatOn(await browser.open(linkTo(key, model), options));
  await chat.box.waitFor();
  return chat;
}

export const linkTo = (key, model) => `/chat?model=${encodeURIComponent(model)}#key=${key}`;

/** What the account has been charged, by the gateway's books. */
export async function spentPico(account) {
  return BigInt((await account.data("GET", "/api/v1/key")).usage_pico);
}
