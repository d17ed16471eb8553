import { expect, test } from "vitest";
import { HOSTILE, inspect, useBrowser } from "../support/browser.ts";
import { clientOf } from "../support/client.ts";
import { button, goTo, openScreen, savedEdit, submit } from "../support/console.ts";
import { useGateway } from "../support/gateway.ts";
import { addTeam, siteOf } from "../support/passkey.ts";

const gateway = useGateway({ variables: { SIGN_UPS_A_DAY: "1" } });
const browser = useBrowser(gateway);

/** Gives a page Chromium's virtual authenticator. */
async function plugIn(page) {
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("WebAuthn.enable");
  const options = {
    protocol: "ctap2",
    transport: "internal",
    hasResidentKey: true,
    hasUserVerification: true,
    isUserVerified: true,
  };
  const { authenticatorId } = await devTools.send("WebAuthn.addVirtualAuthenticator", { options });
  return async () => (await devTools.send("WebAuthn.getCredentials", { authenticatorId })).credentials;
}

async function shownSecret(page) {
  await page.getByText("cannot show it again").waitFor();
  const secret = await page.getByRole("dialog").locator("pre").innerText();
  await submit(page, "Done");
  return secret.trim();
}

test("a person is invited, joins with a passkey, makes a key, signs out and in again, and is removed", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer()];
  const owner = await openScreen(browser, account.key, "Teams");
  await button(owner, "New team").click();
  await owner.getByLabel("Name").fill(HOSTILE);
  await owner.getByLabel("Budget in USD").fill("2.50");
  await submit(owner, "Create team");
  await button(owner, "Invite someone").click();
  await owner.getByLabel("Name").fill("On call");
  await button(owner, "Make the link").click();
  const link = await shownSecret(owner);

  const guest = await browser.open("/icon.svg", { origin: siteOf(gateway) });
  const credentials = await plugIn(guest);
  await guest.goto(link);
  await guest.getByText(HOSTILE).waitFor();
  expect(guest.url()).not.toContain("invite");
  await inspect(guest, "join");
  await button(guest, "Create a passkey and join").click();
  await goTo(guest, "Keys");
  expect(await credentials()).toMatchObject([{ isResidentCredential: true, rpId: "localhost" }]);
  expect(await guest.locator(".app-nav").innerText()).not.toMatch(/Statements|Provider keys/);
  await button(guest, "New key").click();
  await guest.getByLabel("Name").fill("laptop");
  expect(await guest.getByLabel("Role").locator("option").allInnerTexts()).toEqual([
    "Dev",
    "Viewer",
    "Agent",
  ]);
  await button(guest, "Create key").click();
  const made = clientOf(gateway.url, await shownSecret(guest));
  expect((await made.chat(model)).status).toBe(200);

  await button(guest, "Sign out").click();
  await expect.poll(() => account.data("GET", "/api/v1/sign-ins")).toEqual([]);
  await button(guest, "Use a passkey").click();
  await goTo(guest, "Browsers");
  await guest.getByRole("row", { name: /Chrome on Linux This one On call/ }).waitFor();
  await inspect(guest, "browsers");
  await goTo(guest, "Teams");
  await guest.getByRole("link", { name: "Audit log" }).click();
  await guest.getByText("The chain is sound.").waitFor();
  await guest.getByRole("row", { name: /Created the key laptop.*On call/ }).waitFor();
  await inspect(guest, "team-audit");

  await owner.reload();
  await owner.getByText("of $2.50").waitFor();
  await inspect(owner, "team");
  await button(owner, "Remove On call").click();
  await submit(owner, "Remove member");
  expect((await made.chat(model)).error.type).toBe("key_disabled");
  await goTo(guest, "Keys");
  await button(guest, "Use a passkey").click();
  await guest.getByText("This passkey is not a member's").waitFor();
  await guest.goto(link);
  await guest.getByText("This invite has been used").waitFor();
  await goTo(owner, "Teams");
  await inspect(owner, "teams");
});

test("a team's key gets addresses, a project and a top-up, and is rotated", async () => {
  const [account, { model }] = [await gateway.account(), await gateway.offer()];
  const team = await addTeam(account, { name: "Search" });
  const page = await openScreen(browser, account.key, "Keys");
  await button(page, "New key").click();
  await page.getByLabel("Name").fill("app");
  await page.getByLabel("Team").selectOption("Search");
  await page.getByLabel("Budget in USD").fill("1");
  await page.getByLabel("Addresses").fill("127.0.0.1, 10.0.0.0/8");
  await page.getByLabel("Project").fill("Site");
  await page.getByText("Top up by itself").click();
  await page.getByLabel("When less is left than").fill("0.5");
  await page.getByLabel("Add", { exact: true }).fill("2");
  await page.getByLabel("At most, each week").fill("10");
  await inspect(page, "key-new-team");
  await button(page, "Create key").click();
  const old = clientOf(gateway.url, await shownSecret(page));
  await button(page, "Edit app").click();
  await page.getByLabel("Role").selectOption("dev");
  expect(await savedEdit(page)).toEqual({ role: "dev" });

  await button(page, "Rotate app").click();
  await button(page, "Rotate key").click();
  const next = clientOf(gateway.url, await shownSecret(page));
  expect([(await old.chat(model)).status, (await next.chat(model)).status]).toEqual([200, 200]);
  expect(await next.data("GET", "/api/v1/key")).toMatchObject({
    team_id: team.id,
    role: "dev",
    allowed_ips: ["127.0.0.1", "10.0.0.0/8"],
    topup: { below_usd: 0.5, add_usd: 2, max_per_week_usd: 10 },
  });
  await page.getByText("Replaced", { exact: true }).waitFor();
  await inspect(page, "keys-rotated");

  await goTo(page, "Projects");
  await button(page, "Budget of site").click();
  await page.getByLabel("USD each month").fill("0");
  await submit(page, "Save");
  await page.getByText("of $0.00").waitFor();
  expect((await next.chat(model)).error.type).toBe("project_budget_exceeded");
  await inspect(page, "projects");
});

test("a visitor opens an account, where the operator allows it", async () => {
  const page = await browser.open("/console");
  await button(page, "Use a passkey").click();
  await page.getByText("Browsers allow no passkey on an IP address").waitFor();
  await inspect(page, "sign-in-open");
  await button(page, "Open an account").click();
  await button(page, "Open it").click();
  expect(await shownSecret(page)).toMatch(/^sk-wb-v1-/);
  await page.getByRole("heading", { name: "Overview" }).waitFor();
});
