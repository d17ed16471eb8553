import { expect, onTestFinished, test } from "vitest";
import { inspect, saved, useBrowser } from "../support/browser.ts";
import { installWallet } from "../support/browser-wallet.ts";
import { useChainGateway } from "../support/chain.ts";
import { button, fill, goTo, openOperator, openScreen, press, save, submit } from "../support/console.ts";
import { error } from "../support/replies.ts";

const { gateway, chain, at } = useChainGateway({ variables: { CHAIN_EARLY_USD: "2" } });
const browser = useBrowser(gateway);

const AMOUNT = "Amount, in dollars";
const short = ({ address }) => `${address.slice(0, 6)}…${address.slice(-4)}`;
const table = (page, name) => page.getByRole("table", { name, exact: true });
const rowsOf = (page, name) => table(page, name).locator("tbody tr");
const shows = (within, text) => within.getByText(text).first().waitFor();
const objects = (page, text) => shows(page.getByRole("alert"), text);
const hasBalance = (page, text) => page.locator(".stat").first().getByText(text, { exact: true }).waitFor();

/** An account with a linked wallet, which has paid in `usd` of its $100 for good. */
async function funded(usd) {
  const [account, holder] = [await gateway.account("0"), await chain.wallet()];
  await at.link(account, holder);
  if (usd) await holder.deposit(usd);
  await at.finalise();
  return { account, holder };
}

function raiseFee() {
  onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
  chain.node.intercept = ({ method }) => method === "eth_gasPrice" && { result: `0x${(51e9).toString(16)}` };
}

test("an empty account links a wallet and deposits from it, and sees that pending and then final", async () => {
  const [account, holder] = [await gateway.account("0"), await chain.wallet()];
  const page = await openScreen(browser, account.key, "Overview");
  const wallet = await installWallet(page, holder);
  await page.getByRole("link", { name: "Add funds", exact: true }).click();
  await shows(page, "First link the wallet");
  await inspect(page, "funds-unlinked");
  expect((await page.content()).toLowerCase()).not.toContain(chain.treasury.toLowerCase());
  expect(wallet.asked).toEqual([]);

  await press(page, "Link a wallet");
  await inspect(page, "funds-link");
  await submit(page, "Sign with the wallet");
  await shows(table(page, "Wallets"), holder.address);
  wallet.chainId = 1;
  await fill(page, { [AMOUNT]: "$12.500001" });
  await chain.controls.setAutomine(false);
  onTestFinished(() => chain.controls.setAutomine(true));
  await button(page, "Send from the wallet").dblclick();
  await shows(page, "$12.500001 is on its way");
  await inspect(page, "funds-on-its-way");
  await chain.mine(1);
  await shows(page, "$12.500001 was sent");
  await shows(table(page, "Deposits"), "$2.00 credited early");
  await hasBalance(page, "$2.00");
  await inspect(page, "funds-pending");
  expect(await holder.balance()).toBe("87.499999");

  onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
  chain.node.intercept = () => "hang up";
  await shows(page, "The chain could not be read just now");
  await shows(table(page, "Deposits"), "Pending");
  chain.node.intercept = null;

  // No job runs: the screen's own asking has the chain read.
  await chain.mine();
  await table(page, "Deposits").getByText("Final", { exact: true }).waitFor();
  await hasBalance(page, "$12.50");
  await shows(table(page, "Available to withdraw"), "$12.500001");
  await press(page, "Send more");
  expect(await page.getByLabel(AMOUNT).inputValue()).toBe("");
});

test("nothing is sent from an address that is not the account's, on another chain, or unwillingly", async () => {
  const [{ account, holder }, stranger] = [await funded(), await chain.wallet()];
  const page = await openScreen(browser, account.key, "Funds");
  const send = async (amount, objection) => {
    await fill(page, { [AMOUNT]: amount });
    await press(page, "Send from the wallet");
    await objects(page, objection);
  };
  await send("5", "This browser has no wallet");
  const wallet = await installWallet(page, stranger, { announces: false });
  await send("5", "is not linked to this account");
  await inspect(page, "funds-stranger");
  wallet.holder = holder;
  await send("1,5", "with no comma");
  wallet.chains = [1];
  await send("5", "The wallet is not on Base Sepolia (chain 84532)");
  wallet.chains.push(84532);
  wallet.declines = ["wallet_switchEthereumChain"];
  await send("5", "You declined");
  wallet.declines = ["eth_sendTransaction"];
  await send("101", "has only $100.00 of Test Dollar");
  expect(wallet.asked).not.toContain("eth_sendTransaction");
  await send("5", "You declined");

  wallet.declines = [];
  await account.data("DELETE", `/api/v1/wallets/${holder.address}`);
  await send("5", "is not linked to this account");
  expect([await holder.balance(), await stranger.balance()]).toEqual(["100", "100"]);
});

test("a wallet elsewhere is linked by its signature and pays by hand; a reversal shows what is owed", async () => {
  const [account, holder] = [await gateway.account("0"), await chain.wallet()];
  const pricing = { prompt: "0.01", completion: "0" };
  const { model } = await gateway.offer({ spec: { pricing } });
  const page = await openScreen(browser, account.key, "Funds");
  await press(page, "Link a wallet");
  await page.getByText("Elsewhere").click();
  await fill(page, { "The wallet's address": holder.address });
  await press(page, "Get the message");
  const message = await page.getByRole("dialog").locator("pre").textContent();
  await inspect(page, "funds-link-elsewhere");
  await save(page, { Signature: await holder.account.signMessage({ message }) }, "Send the signature");

  await page.getByText("By hand").click();
  await shows(page, "Never send from an exchange");
  expect((await page.content()).toLowerCase()).not.toContain(chain.treasury.toLowerCase());
  await page.getByLabel("I am sending from this wallet").check();
  const reorganise = await chain.fork();
  await holder.send(await page.locator("pre").textContent(), "3");
  await shows(table(page, "Deposits"), "$2.00 credited early");
  expect((await account.chat(model)).status).toBe(200);
  await reorganise();
  await shows(table(page, "Deposits"), "$0.10 is still owed");
  await shows(page, "$0.10 is owed for the reversed transfers");
  await hasBalance(page, "$0.00");
  await inspect(page, "funds-reversed");

  await press(page, `Unlink ${short(holder)}`);
  await submit(page, "Unlink wallet");
  await shows(page, "First link the wallet");
  expect(await account.data("GET", "/api/v1/wallets")).toEqual([]);
});

test("a withdrawal whose answer is lost pays once, however it is tried again", async () => {
  const { account, holder } = await funded("10");
  const page = await openScreen(browser, account.key, "Funds");
  await press(page, `Withdraw to ${short(holder)}`);
  const dialog = page.getByRole("dialog");
  const ask = async (amount, objection) => {
    await fill(dialog, { [AMOUNT]: amount });
    await press(dialog, "Withdraw");
    await objects(dialog, objection);
  };
  await ask("0.01", "The least that can be withdrawn is $0.10.");
  await ask("11", "Only $10 can be withdrawn");
  await inspect(page, "funds-withdraw");
  await page.route(
    (url) => url.pathname === "/api/v1/withdrawals" && url.search === "",
    (route) => route.fetch().then(() => route.abort()),
    { times: 1 },
  );
  await ask("4", "could not be reached");
  await ask("3", "Your earlier try went through");
  await save(page, { [AMOUNT]: "4" }, "Withdraw");
  await shows(table(page, "Withdrawals"), "It is not final on the chain yet");
  await hasBalance(page, "$6.00");
  await at.finalise();
  await shows(table(page, "Withdrawals"), "Paid");
  expect([await rowsOf(page, "Withdrawals").count(), await holder.balance()]).toEqual([1, "94"]);

  const reader = await openScreen(browser, (await account.newKey({ scope: "read" })).key, "Funds");
  await shows(table(reader, "Available to withdraw"), "$6.00");
  expect(await reader.getByRole("button", { name: /link|withdraw/i }).count()).toBe(0);
});

test("the operator sees the sums agree and why a payout waits, and cancels it", async () => {
  const { account, holder } = await funded("10");
  raiseFee();
  const page = await openScreen(browser, account.key, "Funds");
  await press(page, `Withdraw to ${short(holder)}`);
  await save(page, { [AMOUNT]: "7" }, "Withdraw");
  await shows(table(page, "Withdrawals"), "The network's fee is above the gateway's limit");
  await inspect(page, "funds-delayed");

  const operator = await openOperator(browser, gateway, "treasury");
  await press(operator, "Read the chain now");
  await shows(operator, "The two sums agree");
  await shows(rowsOf(operator, "What it should hold").filter({ hasText: "Awaiting payout" }), "$7.00");
  await shows(rowsOf(operator, "Signing wallets").filter({ hasText: "Relay" }), /^(1,000|999\.\d+)$/);
  await shows(table(operator, "Payouts"), "The limit is CHAIN_MAX_FEE_GWEI");
  await inspect(operator, "treasury");
  await press(operator, `Cancel $7.00 to ${short(holder)}`);
  await submit(operator, "Give it up");
  await shows(table(operator, "Payouts"), "Cancelled");
  await shows(table(page, "Withdrawals"), "The amount is back in the balance");
  await hasBalance(page, "$10.00");
  await operator.getByLabel("State", { exact: true }).selectOption("queued");
  await shows(operator, "No payout is in that state");
  await goTo(operator, "Audit log");
  await shows(operator, /Cancelled the payout out-/);

  // A node that says the token holds nothing.
  chain.node.intercept = ({ method, params }) =>
    method === "eth_call" && params[0].data.startsWith("0x70a08231") && { result: `0x${"0".repeat(64)}` };
  await goTo(operator, "Treasury");
  await press(operator, "Read the chain now");
  await shows(operator, /The treasury holds \$[\d.]+ less than it should/);
});

test("a wallet signs in to its own account, whose records name it and its x402 calls", async () => {
  const [served, failing] = [await gateway.offer(), await gateway.offer({ reply: error(500) })];
  const holder = await chain.wallet();
  await at.buy(holder, served.model);
  await at.buy(holder, failing.model);
  await holder.deposit("5");
  await at.finalise();
  await at.finalise();
  const name = short({ address: holder.address.toLowerCase() });
  const page = await browser.open("/console");
  const wallet = await installWallet(page, holder);
  wallet.declines = ["personal_sign"];
  await press(page, "Use a wallet");
  await objects(page, "You declined");
  await inspect(page, "sign-in-wallet");
  wallet.declines = [];
  await press(page, "Use a wallet");
  await shows(page.locator(".app-who"), name);
  await shows(table(page, /Key/i), "Paid per call (x402)");

  await goTo(page, "Activity");
  await page.getByLabel("Key", { exact: true }).selectOption({ label: "Paid per call (x402)" });
  await expect
    .poll(() => rowsOf(page, "Calls").filter({ hasText: "Paid per call (x402)" }).count(), {
      timeout: 20_000,
    })
    .toBe(2);

  await goTo(page, "Funds");
  await shows(table(page, "Refunds"), "It was paid for and not served.");
  await shows(table(page, "Refunds"), "Paid");
  await shows(table(page, "Deposits"), "Payment for a call, by x402");
  await press(page, `Withdraw to ${short(holder)}`);
  await save(page, { [AMOUNT]: "1" }, "Withdraw");
  await inspect(page, "funds-wallet");
  await press(page, "Receipt");
  await shows(page, "The receipt is sound.");
  await inspect(page, "funds-refund-receipt");
  await submit(page, "Close");
  await table(page, "Refunds").getByRole("link").click();
  await shows(page, "No provider served it");

  await goTo(page, "Statements");
  await shows(rowsOf(page, "Balance").filter({ hasText: "of which deposits" }), /^\$5\.0+$/);
  await shows(table(page, "Charges by key"), "Paid per call (x402)");
  await inspect(page, "statement-of-which");
  await goTo(page, "Audit log");
  await shows(
    rowsOf(page, "Audit log").filter({ hasText: "Asked for the withdrawal" }),
    `The wallet ${name}`,
  );
  await shows(rowsOf(page, "Audit log").filter({ hasText: "Signed in" }), `The wallet ${name}`);
  await inspect(page, "audit-wallet");
  await goTo(page, "Inbox");
  await shows(page, "$5.00 was credited from a deposit.");
  await inspect(page, "inbox-wallet");
  for (const title of ["Deposit", "Refund", "Withdrawal ended"])
    expect(await page.getByRole("link", { name: title, exact: true }).first().getAttribute("href")).toBe(
      "#/funds",
    );
  await goTo(page, "Schedules");
  await press(page, "New schedule");
  await shows(page, "stops working when this wallet's sign-in ends");
  await submit(page, "Cancel");

  await goTo(page, "Export");
  const lines = (await saved(page, button(page, "Download the export"))).text.trim().split("\n");
  expect(JSON.parse(lines.at(-1)).counts).toMatchObject({
    wallet: 1,
    deposit: 3,
    withdrawal: 2,
    refund: 1,
    call: 2,
  });

  const elsewhere = await at.signIn(holder);
  await press(page.locator(".app-nav"), "Sign out");
  await button(page, "Use a wallet").waitFor();
  await expect.poll(() => elsewhere.data("GET", "/api/v1/sign-ins"), { timeout: 20_000 }).toHaveLength(1);
});

test("a team binds one of two wallets, which signs in as its owner until it is unbound", async () => {
  const [{ holder: linked }, holder, own] = [await funded(), await chain.wallet(), await chain.wallet()];
  const account = await at.signIn(own);
  const team = await account.data("POST", "/api/v1/teams", { name: "Research" });
  const page = await openScreen(browser, account.key, "Teams");
  await installWallet(page, linked, { name: "First" });
  await installWallet(page, holder, { name: "Second" });
  await page.goto(`/console#/teams/${team.id}`);
  await press(page, "Bind a wallet");
  await press(page, "Sign with the wallet");
  await objects(page, "This wallet is linked already");
  await page.getByLabel("Browser wallet").selectOption("Second");
  await submit(page, "Sign with the wallet");
  await shows(page, holder.address);
  await inspect(page, "team-wallet");

  const guest = await browser.open("/console");
  await installWallet(guest, linked, { name: "First" });
  await installWallet(guest, holder, { name: "Second" });
  await press(guest, "Use First");
  await objects(guest, "lets it pay in and not sign in");
  await press(guest, "Use Second");
  await goTo(guest, "Teams");
  expect(await guest.locator(".app-nav").innerText()).not.toContain("Funds");

  // Another wallet's sign-in has no member either, and is not one of "my other browsers".
  await at.signIn(own);
  await goTo(page, "Browsers");
  await shows(table(page, "Signed-in browsers"), "Research");
  await inspect(page, "browsers-wallets");
  await press(page, "Sign out my other browsers");
  await expect.poll(() => rowsOf(page, "Signed-in browsers").count(), { timeout: 20_000 }).toBe(2);
  await shows(table(page, "Signed-in browsers"), "Research");

  await guest.goto(`/console#/teams/${team.id}`);
  await press(guest, "Unbind");
  await shows(guest, "this one too");
  await press(guest, "Unbind wallet");
  await objects(guest, "You were signed out");
  await page.goto(`/console#/teams/${team.id}`);
  await shows(page, "No wallet is bound");
});
