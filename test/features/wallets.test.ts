import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { createSiweMessage, parseSiweMessage } from "viem/siwe";
import { describe, expect, onTestFinished, test } from "vitest";
import { MINUTE_MS } from "../../core/time.ts";
import { CHAIN_ID, useChainGateway } from "../support/chain.ts";
import { clientOf, HELLO } from "../support/client.ts";
import { contractWallet } from "../support/contract-wallet.ts";
import { addTeam } from "../support/passkey.ts";
import { PROBE_WRAPPER, probeOf } from "../support/probe.ts";

const { gateway, chain, at } = useChainGateway({ wrapper: PROBE_WRAPPER });

const challengeFor = ({ address }) =>
  gateway.anonymous.data("POST", "/api/v1/wallets/sign-in/challenge", { address });
const proofOf = async ({ account }, message) => ({
  message,
  signature: await account.signMessage({ message }),
});
const signIn = (proof) => gateway.anonymous.request("POST", "/api/v1/wallets/sign-in", proof);
const auditOf = async (holder) =>
  (await holder.data("GET", "/api/v1/audit")).map(({ action, subject }) => `${action} ${subject}`);
const unlink = (holder, { address }) => holder.request("DELETE", `/api/v1/wallets/${address}`);

describe("signing in", () => {
  test("opens the wallet's own account, the same one each time, where it can make a key that calls", async () => {
    const wallet = await chain.wallet();
    await wallet.deposit("1");
    await at.finalise();
    const [first, second] = await Promise.all([at.signIn(wallet), at.signIn(wallet)]);
    expect(await auditOf(first)).toContain(`member.signed_in ${wallet.address.toLowerCase()}`);
    expect((await (await first.newKey()).chat((await gateway.offer()).model)).status).toBe(200);
    expect((await second.credits()).balance_usd).toBe("0.99998");
    expect(await second.data("GET", "/api/v1/wallets")).toMatchObject([
      { address: wallet.address, role: "owner" },
    ]);
    expect((await unlink(second, wallet)).status).toBe(409);
  });

  test("takes a message that a library has worded, with our nonce", async () => {
    const wallet = await chain.wallet();
    const { nonce } = await challengeFor(wallet);
    const site = {
      domain: new URL(gateway.url).host,
      uri: `${gateway.url}/console`,
      version: "1",
      chainId: CHAIN_ID,
    };
    const message = createSiweMessage({ ...site, address: wallet.address, nonce, statement: "Hello." });
    expect((await signIn(await proofOf(wallet, message))).status).toBe(201);
  });

  test("has a challenge in EIP-4361's own form", async () => {
    const { message } = await challengeFor(await chain.wallet("0"));
    expect(message).toBe(createSiweMessage(parseSiweMessage(message)));
  });

  test("works at a host whose name has no dot", async () => {
    async function post(path, body) {
      const sent = request(gateway.url + path, { method: "POST", headers: { host: "gateway:8787" } });
      return json((await once(sent.end(JSON.stringify(body)), "response"))[0]);
    }
    const wallet = await chain.wallet("0");
    const challenge = await post("/api/v1/wallets/sign-in/challenge", { address: wallet.address });
    expect(challenge).toMatchObject({ data: { message: expect.stringMatching(/^gateway:8787 wants/) } });
    const reply = await post("/api/v1/wallets/sign-in", await proofOf(wallet, challenge.data.message));
    expect(reply).toMatchObject({ data: { name: wallet.address.toLowerCase() } });
  });

  test.each([true, false])("works for a contract wallet that is deployed: %s", async (isDeployed) => {
    const wallet = await contractWallet(chain, "0", { isDeployed });
    expect(await (await at.signIn(wallet)).data("GET", "/api/v1/wallets")).toMatchObject([
      { address: wallet.address },
    ]);
    const other = await contractWallet(chain, "0", { isDeployed });
    expect((await signIn(await proofOf(other, (await challengeFor(wallet)).message))).status).toBe(401);
  });

  test("does not call a contract wallet's signature wrong when it is the node that fails", async () => {
    const wallet = await contractWallet(chain, "0");
    onTestFinished(() => void Object.assign(chain.node, { intercept: null }));
    chain.node.intercept = () => "hang up";
    expect((await signIn(await proofOf(wallet, (await challengeFor(wallet)).message))).error.type).toBe(
      "chain_unavailable",
    );
  });

  test("uses a challenge up", async () => {
    const wallet = await chain.wallet();
    const proof = await proofOf(wallet, (await challengeFor(wallet)).message);
    const replies = await Promise.all(Array.from({ length: 5 }, () => signIn(proof)));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 401, 401, 401, 401]);
  });

  test.each([
    ["another site", (text) => text.replace(/^\S+/, "elsewhere.example"), "must be for"],
    ["another URI", (text) => text.replace(/^URI: .*$/m, "$&0"), "must be for"],
    ["another chain", (text) => text.replace("Chain ID: 84532", "Chain ID: 1"), "must be for"],
    ["a nonce of its own", (text) => text.replace(/Nonce: \w{20}/, `Nonce: ${"f".repeat(20)}`), "not ours"],
    ["no form", () => "Let me in.", "not in the form"],
  ])("refuses a message for %s", async (_name, edit, cause) => {
    const wallet = await chain.wallet();
    const { status, error } = await signIn(await proofOf(wallet, edit((await challengeFor(wallet)).message)));
    expect([status, error.message]).toEqual([401, expect.stringContaining(cause)]);
  });

  test("keeps ten browsers for a wallet", async () => {
    const wallet = await chain.wallet();
    const browsers = [];
    for (let count = 0; count < 11; count++) browsers.push(await at.signIn(wallet));
    expect(await browsers.at(-1).data("GET", "/api/v1/sign-ins")).toHaveLength(10);
  });
});

test("a contract wallet pays for a call, and gets the answer again", async () => {
  const [wallet, { model }] = [await contractWallet(chain, "1"), await gateway.offer()];
  const payment = await at.payment(wallet, { model, messages: HELLO });
  const first = await payment.send();
  expect([first.content, (await payment.recover()).text]).toEqual(["Hello there.", first.text]);
});

describe("a linked wallet", () => {
  test("pays into the account until it is unlinked, and cannot sign in to it", async () => {
    const [wallet, holder] = [await chain.wallet(), await gateway.account("0")];
    expect((await at.link(holder, wallet)).json.data).toMatchObject({
      address: wallet.address,
      role: "linked",
    });
    expect(await auditOf(holder)).toContain(`wallet.linked ${wallet.address.toLowerCase()}`);
    await expect(at.signIn(wallet)).rejects.toThrow("lets it pay in and not sign in");
    await wallet.deposit("2");
    await at.finalise();
    await unlink(holder, wallet);
    expect(await auditOf(holder)).toContain(`wallet.unlinked ${wallet.address.toLowerCase()}`);
    await wallet.deposit("3");
    await at.finalise();
    expect([
      (await holder.credits()).balance_usd,
      (await (await at.signIn(wallet)).credits()).balance_usd,
    ]).toEqual(["2", "3"]);
  });

  test("cannot be one that is linked already, or has an account", async () => {
    const [linked, owner, holder] = [await chain.wallet(), await chain.wallet(), await gateway.account()];
    await at.link(await gateway.account(), linked);
    await at.signIn(owner);
    expect([(await at.link(holder, linked)).status, (await at.link(holder, owner)).status]).toEqual([
      409, 409,
    ]);
  });

  test("has signed for that very account, and a proof serves no other purpose", async () => {
    const [wallet, holder, other] = [await chain.wallet(), await gateway.account(), await gateway.account()];
    const { message } = await holder.data("POST", "/api/v1/wallets/challenge", { address: wallet.address });
    const [linking, signingIn] = [
      await proofOf(wallet, message),
      await proofOf(wallet, (await challengeFor(wallet)).message),
    ];
    const disguised = await proofOf(wallet, message.replace(/Link this.*/, "Sign in to Waybill."));
    const replies = [
      await other.request("POST", "/api/v1/wallets", linking),
      await signIn(linking),
      await holder.request("POST", "/api/v1/wallets", signingIn),
      await holder.request("POST", "/api/v1/wallets", disguised),
      await holder.request("POST", "/api/v1/wallets", linking),
    ];
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 401, 401, 201]);
  });
});

describe("a team's wallet", () => {
  async function start() {
    const holder = await gateway.account("0");
    const [team, otherTeam, wallet] = [
      await addTeam(holder),
      await addTeam(holder),
      await contractWallet(chain, "0"),
    ];
    const keyOf = (role, { id } = team) => holder.newKey({ team_id: id, role });
    return { holder, team, otherTeam, wallet, keyOf };
  }

  test("signs in as its owner, and no more, until it is unbound", async () => {
    const { holder, team, wallet, keyOf } = await start();
    const owner = await keyOf("owner");
    expect((await at.link(owner, wallet, team.id)).json.data).toMatchObject({
      role: "team",
      team_id: team.id,
    });
    const browser = await at.signIn(wallet);
    expect(await browser.data("GET", "/api/v1/sign-ins")).toMatchObject([
      { team_id: team.id, role: "owner" },
    ]);
    expect(
      (await browser.request("POST", `/api/v1/teams/${team.id}/invites`, { name: "Guest", role: "admin" }))
        .status,
    ).toBe(201);
    expect((await browser.request("GET", "/api/v1/credits")).status).toBe(403);
    expect((await at.link(holder, await chain.wallet(), team.id)).status).toBe(409);
    await unlink(owner, wallet);
    expect((await browser.request("GET", "/api/v1/sign-ins")).status).toBe(401);
  });

  test("takes with it the keys that it made or rotated, directly or not, as a member does", async () => {
    const { holder, team, otherTeam, wallet, keyOf } = await start();
    const [untouched, old] = [await keyOf("agent"), await keyOf("agent")];
    await at.link(holder, wallet, team.id);
    const browser = await at.signIn(wallet);
    const made = await browser.newKey({ role: "owner" });
    const madeByThat = await made.newKey();
    const rotation = await browser.request("POST", `/api/v1/keys/${old.hash}/rotate`, { grace: "1h" });
    const keys = [made, madeByThat, clientOf(gateway.url, rotation.json.key), untouched];
    const states = () =>
      Promise.all(keys.map(async (key) => (await key.request("GET", "/api/v1/key")).error?.type ?? "ok"));
    expect(await states()).toEqual(Array(4).fill("ok"));
    await unlink(holder, wallet);
    expect(await states()).toEqual([...Array(3).fill("key_disabled"), "ok"]);

    // What one team has chosen to keep is not another's to disable.
    await holder.data("PATCH", `/api/v1/keys/${made.hash}`, { disabled: false });
    await at.link(holder, wallet, otherTeam.id);
    await unlink(holder, wallet);
    expect((await states())[0]).toBe("ok");
  });

  test("is named in the audit log for what it publishes about an agent", async () => {
    const { holder, team, wallet, keyOf } = await start();
    await at.link(holder, wallet, team.id);
    const [browser, agent] = [await at.signIn(wallet), await keyOf("agent")];
    await browser.data("PUT", `/api/v1/agents/${agent.hash}/policy`, {});
    await browser.data("PUT", `/api/v1/agents/${agent.hash}/profile`, { name: "Scout" });
    const entries = await holder.data("GET", "/api/v1/audit");
    expect(entries.filter(({ action }) => action === "agent.profile_published")).toMatchObject([
      { actor: wallet.address.toLowerCase() },
    ]);
  });

  test("is not an admin's, or another team's, to bind or unbind", async () => {
    const { holder, team, otherTeam, wallet, keyOf } = await start();
    const [admin, outsider] = [await keyOf("admin"), await keyOf("owner", otherTeam)];
    await expect(at.link(admin, wallet, team.id)).rejects.toThrow("gave 403");
    await expect(at.link(outsider, wallet, team.id)).rejects.toThrow("gave 404");
    await expect(at.link(outsider, wallet)).rejects.toThrow("gave 403");
    await at.link(holder, wallet, team.id);
    expect([(await unlink(admin, wallet)).status, (await unlink(outsider, wallet)).status]).toEqual([
      403, 404,
    ]);
    expect(await outsider.data("GET", "/api/v1/wallets")).toEqual([]);
  });

  test("does not see the browsers of another team's wallet", async () => {
    const { holder, team, otherTeam, wallet } = await start();
    const second = await chain.wallet();
    await at.link(holder, wallet, team.id);
    await at.link(holder, second, otherTeam.id);
    await at.signIn(second);
    expect(await (await at.signIn(wallet)).data("GET", "/api/v1/sign-ins")).toHaveLength(1);
  });

  test("cannot sign in once the team is deleted", async () => {
    const { holder, team, wallet } = await start();
    await at.link(holder, wallet, team.id);
    await holder.data("DELETE", `/api/v1/teams/${team.id}`);
    await expect(at.signIn(wallet)).rejects.toThrow("has been deleted");
    expect((await unlink(holder, wallet)).status).toBe(200);
  });
});

test("a challenge, and a quote, last five minutes", async () => {
  const [wallet, provider] = [await chain.wallet(), await gateway.offer()];
  const [early, late] = await Promise.all(
    [0, 1].map(async () => proofOf(wallet, (await challengeFor(wallet)).message)),
  );
  const validBefore = String(Math.floor(Date.now() / 1000) + 3600);
  const pay = (version, content) =>
    at.payment(
      wallet,
      { model: provider.model, messages: [{ role: "user", content }] },
      { version, validBefore },
    );
  const [inTime, ...tooLate] = [await pay(2, "One"), await pay(1, "Two"), await pay(2, "Three")];
  await probeOf(gateway).skip(4 * MINUTE_MS);
  expect([(await signIn(early)).status, (await inTime.send()).status]).toEqual([201, 200]);
  await probeOf(gateway).skip(MINUTE_MS);
  expect((await signIn(late)).error.message).toContain("over five minutes old");
  for (const payment of [...tooLate, ...tooLate])
    expect((await payment.send()).json.error).toContain("quote_not_found");
  expect(provider.calls).toHaveLength(1);
});
