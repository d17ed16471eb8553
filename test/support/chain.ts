import { createHash, randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { x402Client } from "@x402/core/client";
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { ExactEvmSchemeV1 } from "@x402/evm/exact/v1/client";
import { wrapFetchWithPayment } from "@x402/fetch";
import { createTestClient, formatUnits, http, parseEther, parseUnits, publicActions } from "viem";
import { generatePrivateKey } from "viem/accounts";
import { afterAll, beforeAll, expect } from "vitest";
import { startAnvil } from "../../cli/chain/anvil.ts";
import { compiled, walletAt } from "../../cli/chain/contracts.ts";
import { furnishChain, variablesOf } from "../../cli/chain/local-chain.ts";
import { listen, sendJson } from "../../cli/local/http.ts";
import { clientOf, HELLO, readReply } from "./client.ts";
import { startGateway } from "./gateway.ts";

/** Base Sepolia's, since x402's own client of version 1 knows only chains that have a name. */
export const CHAIN_ID = 84532;
export const FINALITY = 3;
/** Stands for the key in a node's URL. */
export const RPC_SECRET = `rpcsecret${randomBytes(8).toString("hex")}`;
const MAX_LOG_BLOCKS = 1000;
const { abi } = compiled("TestDollar");

const AUTHORIZATION = [
  ["from", "address"],
  ["to", "address"],
  ["value", "uint256"],
  ["validAfter", "uint256"],
  ["validBefore", "uint256"],
  ["nonce", "bytes32"],
].map(([name, type]) => ({ name, type }));

export const toHeader = (json) => Buffer.from(JSON.stringify(json)).toString("base64");
export const fromHeader = (header) => JSON.parse(Buffer.from(header, "base64").toString());

/**
 * What a hosted node puts before its chain: a key in the URL, a bound on ranges, and no methods of anvil's own.
 * `intercept(request, forward)` may answer in its place, with `{ result }` or `{ error }`, or with "hang up".
 */
async function startNode(anvilUrl) {
  const node = { requests: [], intercept: null };
  const listener = await listen(async (request, response) => {
    if (request.url !== `/v2/${RPC_SECRET}`) return sendJson(response, 401, { error: "unknown key" });
    const asked = JSON.parse(await text(request));
    node.requests.push(asked);
    const answer = (fields) => sendJson(response, 200, { jsonrpc: "2.0", id: asked.id, ...fields });
    if (!asked.method.startsWith("eth_"))
      return answer({ error: { code: -32601, message: "method not found" } });
    const { fromBlock, toBlock } = asked.method === "eth_getLogs" ? asked.params[0] : {};
    if (toBlock - fromBlock >= MAX_LOG_BLOCKS)
      return answer({ error: { code: -32005, message: "range too wide" } });
    const headers = { "content-type": "application/json" };
    const forward = async () =>
      (await fetch(anvilUrl, { method: "POST", headers, body: JSON.stringify(asked) })).json();
    const outcome = (await node.intercept?.(asked, forward)) || (await forward());
    return outcome === "hang up" ? response.destroy() : answer(outcome);
  });
  return Object.assign(node, { url: `${listener.url}/v2/${RPC_SECRET}`, close: listener.close });
}

/** anvil, with the contracts. It mines a block for each transaction, and no other unless it is told to. */
export async function startChain() {
  const anvil = await startAnvil(0, CHAIN_ID);
  const deployed = await furnishChain(anvil, CHAIN_ID);
  const node = await startNode(anvil.url);
  const controls = createTestClient({ mode: "anvil", transport: http(anvil.url), cacheTime: 0 }).extend(
    publicActions,
  );
  const variables = {
    ...variablesOf(node, deployed),
    CHAIN_FINALITY: String(FINALITY),
    SANCTIONS_URL: "off",
  };
  const token = { address: deployed.token, abi };
  const treasury = variables.CHAIN_TREASURY;

  const chain = {
    ...deployed,
    url: anvil.url,
    treasury,
    node,
    controls,
    variables,
    mine: (blocks = FINALITY) => controls.mine({ blocks, interval: 0 }),
    /** In dollars, as text. */
    balanceOf: async (address) =>
      formatUnits(await controls.readContract({ ...token, functionName: "balanceOf", args: [address] }), 6),
    /** Gives a function that takes back every block since, and mines more than that many empty ones. */
    async fork() {
      const [id, before] = [await controls.snapshot(), await controls.getBlockNumber()];
      return async () => {
        const undone = Number((await controls.getBlockNumber()) - before);
        await controls.revert({ id });
        // An empty block that is mined again in the same second would be the same block.
        await controls.setCoinbase({ address: `0x${randomBytes(20).toString("hex")}` });
        await chain.mine(undone + 1);
      };
    },

    async wallet(usd = "100", key = generatePrivateKey()) {
      const client = walletAt(anvil.url, key);
      const { account } = client;
      const write = async (functionName, ...args) => {
        const hash = await client.writeContract({ ...token, functionName, args, chain: null });
        await client.waitForTransactionReceipt({ hash });
        return hash;
      };
      await controls.setBalance({ address: account.address, value: parseEther("100") });
      if (usd !== "0") await write("mint", account.address, parseUnits(usd, 6));
      const send = (to, amount) => write("transfer", to, parseUnits(amount, 6));
      const x402 = (version) => {
        const payer = new x402Client().setSpendControls(false);
        return version === 1
          ? payer.registerV1("base-sepolia", new ExactEvmSchemeV1(account))
          : payer.register(`eip155:${CHAIN_ID}`, new ExactEvmScheme(account));
      };
      return {
        address: account.address,
        account,
        client,
        write,
        send,
        x402,
        deposit: (amount) => send(treasury, amount),
        balance: () => chain.balanceOf(account.address),
        /** x402's own client. To have it use version 1, the header of version 2 is kept from it. */
        fetch: (version = 2) => wrapFetchWithPayment(version === 1 ? withoutVersion2 : fetch, x402(version)),
        /** An authorization and its signature, as a payment's `payload`. */
        async authorize(terms, signer = account) {
          const validBefore = String(Math.floor(Date.now() / 1000) + 300);
          const nonce = `0x${randomBytes(32).toString("hex")}`;
          const authorization = {
            from: account.address,
            to: treasury,
            validAfter: "0",
            validBefore,
            nonce,
            ...terms,
          };
          const signature = await signer.signTypedData({
            domain: {
              name: "Test Dollar",
              version: "2",
              chainId: CHAIN_ID,
              verifyingContract: deployed.token,
            },
            types: { TransferWithAuthorization: AUTHORIZATION },
            primaryType: "TransferWithAuthorization",
            message: authorization,
          });
          return { authorization, signature };
        },
      };
    },

    async stop() {
      await node.close();
      await anvil.stop();
    },
  };
  return chain;
}

async function withoutVersion2(request) {
  const response = await fetch(request);
  const headers = new Headers(response.headers);
  headers.delete("payment-required");
  return new Response(response.body, { status: response.status, headers });
}

/** What a test does at a gateway that has this chain. */
export function dealings(gateway, chain) {
  const run = async (...jobs) => {
    let step = null;
    for (const job of jobs) step = await gateway.admin.data("POST", `/admin/jobs/${job}/run`);
    return step;
  };
  const post = async (body, headers = {}, path = "/v1/chat/completions") =>
    gateway.anonymous.request("POST", path, body, { headers });
  return {
    run,
    post,
    /** Makes every block final, and lets the gateway act on all of it. */
    async finalise() {
      await run("journal-backstop");
      for (const jobs of [
        ["deposits", "payments", "refunds", "refund-payouts", "payouts"],
        ["payouts", "deposits", "postings"],
      ]) {
        await chain.mine();
        await run(...jobs);
      }
    },
    treasury: () => gateway.admin.data("GET", "/admin/treasury"),

    /** Asks for a quote and signs for it, with any of its terms changed. `send` pays with that. */
    async payment(wallet, body, { version = 2, path, signer, ...terms } = {}) {
      const demand = await post(body, {}, path);
      if (demand.status !== 402) throw new Error(demand.text);
      const [accepted] = fromHeader(demand.headers.get("payment-required")).accepts;
      const payload = await wallet.authorize({ value: accepted.amount, ...terms }, signer);
      const headers =
        version === 2
          ? { "payment-signature": toHeader({ x402Version: 2, accepted, payload }) }
          : { "x-payment": toHeader({ x402Version: 1, scheme: "exact", network: "base-sepolia", payload }) };
      const recovery = async (sent = body, by = wallet.account) => {
        const { nonce, from: payer } = payload.authorization;
        const sha256 = createHash("sha256").update(JSON.stringify(sent)).digest("hex");
        const message = `Waybill payment recovery\nPaid to: ${chain.treasury}\nNonce: ${nonce}\nPath: ${path ?? "/v1/chat/completions"}\nRequest SHA-256: ${sha256}`;
        return {
          "payment-recovery": toHeader({ payer, nonce, signature: await by.signMessage({ message }) }),
        };
      };
      return {
        accepted,
        payload,
        headers,
        send: (sent = body) => post(sent, headers, path),
        recover: async (sent = body, by) => post(sent, await recovery(sent, by), path),
      };
    },

    /** A chat call that x402's own client pays for. */
    async buy(wallet, model, more = {}, version = 2) {
      const init = { method: "POST", body: JSON.stringify({ model, messages: HELLO, ...more }) };
      return readReply(await wallet.fetch(version)(`${gateway.url}/v1/chat/completions`, init));
    },

    async signIn({ address, account }) {
      const { message } = await gateway.anonymous.data("POST", "/api/v1/wallets/sign-in/challenge", {
        address,
      });
      const proof = { message, signature: await account.signMessage({ message }) };
      const { json, text } = await gateway.anonymous.request("POST", "/api/v1/wallets/sign-in", proof);
      if (!json.key) throw new Error(text);
      return clientOf(gateway.url, json.key);
    },

    async link(holder, { address, account }, team_id = null) {
      const { message } = await holder.data("POST", "/api/v1/wallets/challenge", { address, team_id });
      return holder.request("POST", "/api/v1/wallets", {
        message,
        signature: await account.signMessage({ message }),
        team_id,
      });
    },
  };
}

/**
 * One gateway and one chain for a test file. At its end the books must balance, the treasury must hold what
 * they say by the token's own word, and no log line may have the node's URL or a key.
 */
export function useChainGateway(options = {}) {
  const [gateway, chain, at] = [{}, {}, {}];
  beforeAll(async () => {
    Object.assign(chain, await startChain());
    const given = typeof options === "function" ? await options(chain) : options;
    Object.assign(
      gateway,
      await startGateway({ ...given, variables: { ...chain.variables, ...given.variables } }),
    );
    Object.assign(at, dealings(gateway, chain));
    await gateway.anonymous.data("GET", "/api/v1/chain");
  });
  afterAll(async () => {
    try {
      chain.node.intercept = null;
      await at.finalise();
      await gateway.expectReconciled();
      expect((await at.treasury()).should_hold_usd).toBe(await chain.balanceOf(chain.treasury));
      for (const secret of [RPC_SECRET, chain.keys.treasury.slice(2), chain.keys.relay.slice(2)])
        expect(gateway.logs.join("\n")).not.toContain(secret);
    } finally {
      await gateway.stop?.();
      await chain.stop();
    }
  });
  return { gateway, chain, at };
}
