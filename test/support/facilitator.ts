import { randomBytes } from "node:crypto";
import { HTTPFacilitatorClient, x402HTTPResourceServer, x402ResourceServer } from "@x402/core/server";
import { ExactEvmScheme } from "@x402/evm/exact/server";
import { getAddress } from "viem";
import { onTestFinished } from "vitest";
import { listen, sendJson } from "../../cli/local/http.ts";
import { CHAIN_ID, useChainGateway } from "./chain.ts";

export const NETWORKS = { 1: "base-sepolia", 2: `eip155:${CHAIN_ID}` };
export const USED = "invalid_exact_evm_nonce_already_used";
const DOMAIN = { name: "Test Dollar", version: "2" };

export const newAddress = () => getAddress(`0x${randomBytes(20).toString("hex")}`);
export const secondsFromNow = (seconds) => Math.floor(Date.now() / 1000) + seconds;
export const reasonOf = (reply) => reply.errorReason ?? reply.invalidReason ?? "ok";

const LISTING = [
  ["gateway", "string"],
  ["payTo", "address"],
  ["resource", "string"],
  ["price", "uint256"],
  ["description", "string"],
  ["outputSchema", "string"],
  ["tags", "string[]"],
  ["listed", "bool"],
  ["issuedAt", "uint64"],
].map(([name, type]) => ({ name, type }));

/** A gateway that is a facilitator, and what its sellers do. */
export function useFacilitator(variables = {}, options = {}) {
  const { gateway, chain, at } = useChainGateway({
    ...options,
    variables: { FACILITATOR: "true", FACILITATOR_RPM: "100000", ...variables },
  });
  const client = () => new HTTPFacilitatorClient({ url: `${gateway.url}/facilitator` });
  const get = (path) => gateway.anonymous.request("GET", `/facilitator${path}`);
  const post = (path, body, headers) => at.post(body, headers, `/facilitator${path}`);

  /** A payment of `amount` units, and its requirements. `terms` changes what is signed, and `asked` what is required. */
  async function sale(
    wallet,
    { version = 2, payTo = newAddress(), amount = "10000", asked, signer, ...terms } = {},
  ) {
    const kind = { scheme: "exact", network: NETWORKS[version] };
    const price = version === 2 ? { amount } : { maxAmountRequired: amount, resource: "https://a.example/" };
    const accepted = { ...kind, ...price, asset: chain.token, payTo, maxTimeoutSeconds: 60, extra: DOMAIN };
    const payload = await wallet.authorize({ to: payTo, value: amount, ...terms }, signer);
    const paymentPayload = { x402Version: version, ...(version === 2 ? { accepted } : kind), payload };
    const paymentRequirements = { ...accepted, ...asked };
    return {
      payTo,
      payload,
      body: { x402Version: version, paymentPayload, paymentRequirements },
      verify: () => client().verify(paymentPayload, paymentRequirements),
      settle: () => client().settle(paymentPayload, paymentRequirements),
    };
  }

  /** The body of a request to list. `bound` changes the gateway or the chain that it is signed for. */
  async function listing(
    wallet,
    fields = {},
    { signer = wallet.account, chainId = CHAIN_ID, ...bound } = {},
  ) {
    const listing = {
      payTo: wallet.address,
      resource: `https://api.example.com/${randomBytes(8).toString("hex")}`,
      price: "20000",
      description: "Tomorrow's weather",
      outputSchema: '{"type":"object"}',
      tags: [],
      listed: true,
      issuedAt: secondsFromNow(0),
      ...fields,
    };
    const signature = await signer.signTypedData({
      domain: { name: "Waybill facilitator", version: "1", chainId },
      types: { Listing: LISTING },
      primaryType: "Listing",
      message: { gateway: gateway.url, ...bound, ...listing },
    });
    return { listing, signature };
  }

  /** x402's own resource server, which sells /weather for $0.02. */
  async function startSeller(payTo) {
    const server = new x402ResourceServer(client()).register(NETWORKS[2], new ExactEvmScheme());
    const price = { amount: "20000", asset: chain.token, extra: DOMAIN };
    const http = new x402HTTPResourceServer(server, {
      "GET /weather": { accepts: { scheme: "exact", network: NETWORKS[2], payTo, price } },
    });
    await http.initialize();
    const listener = await listen(async (request, response) => {
      const adapter = {
        getHeader: (name) => request.headers[name.toLowerCase()],
        getMethod: () => request.method,
        getPath: () => request.url,
        getUrl: () => listener.url + request.url,
        getAcceptHeader: () => "application/json",
        getUserAgent: () => "",
      };
      const answer = ({ status, headers, body }) => {
        response.setHeaders(new Headers(headers));
        sendJson(response, status, body ?? {});
      };
      const result = await http.processHTTPRequest({ adapter, path: request.url, method: request.method });
      if (result.type !== "payment-verified") return answer(result.response);
      const settled = await http.processSettlement(result.paymentPayload, result.paymentRequirements);
      answer(
        settled.success
          ? { status: 200, headers: settled.headers, body: { sky: "clear" } }
          : settled.response,
      );
    });
    onTestFinished(listener.close);
    return `${listener.url}/weather`;
  }

  /** Until the test ends, or the function that this gives is called. */
  function intercept(answer) {
    const stop = () => void Object.assign(chain.node, { intercept: null });
    onTestFinished(stop);
    chain.node.intercept = answer;
    return stop;
  }

  return {
    gateway,
    chain,
    at,
    client,
    get,
    post,
    sale,
    listing,
    startSeller,
    intercept,
    /** The relay cannot learn its nonce, so a settlement is pending with nothing signed. */
    stallRelay: () => intercept(({ method }) => method === "eth_getTransactionCount" && "hang up"),
    /** The database fails from the first statement that matches, as if the request had died there. */
    async dyingAt(pattern, work) {
      const { run } = gateway.db;
      gateway.db.run = (queries) => {
        gateway.db.isDown ||= queries.some(({ query }) => pattern.test(query));
        return run(queries);
      };
      return work().finally(() => Object.assign(gateway.db, { run, isDown: false }));
    },
    age: (payTo, interval) =>
      gateway.db.sql(
        "update payments set created_at = now() - $1::interval where pay_to = $2",
        interval,
        payTo.toLowerCase(),
      ),
  };
}
