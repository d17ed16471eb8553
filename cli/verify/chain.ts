import { createPublicClient, encodeDeployData, type Hex, http } from "viem";
import { checksummed } from "../../core/chain/values.ts";
import { type Report, refute } from "../../core/proofs/report.ts";
import { isoTime, SECOND_MS } from "../../core/time.ts";
import { compiled } from "../chain/contracts.ts";
import { UserError } from "../user-error.ts";

/** Asks the reader's own node when the anchors that the checks have relied on were recorded. */
export async function checkOnChain(rpcUrl: string, address: Hex, report: Report): Promise<void> {
  if (report.anchors.size === 0)
    refute("There is no anchor to look for on the chain. Receipts are anchored each hour.");
  const client = createPublicClient({ transport: http(rpcUrl), ccipRead: false });
  const { abi, bytecode } = compiled("Anchors");
  const contract = checksummed(address);
  // viem's errors quote the URL, which has a key in it.
  const unanswered = (): never => {
    throw new UserError("the node at --rpc did not answer.");
  };
  const [chainId, code] = await Promise.all([client.getChainId(), client.getCode({ address })]).catch(
    unanswered,
  );

  // Any other contract could say whatever suited the gateway.
  const publisher = await client.readContract({ address, abi, functionName: "publisher" }).catch(() => null);
  const creation = publisher ? encodeDeployData({ abi, bytecode, args: [publisher] }) : null;
  const expected = creation && (await client.call({ data: creation }).catch(unanswered)).data;
  if (!code || code !== expected)
    refute(`${contract} on chain ${chainId} is not Waybill's Anchors contract.`);

  let latest = 0;
  for (const root of report.anchors) {
    const at = Number(
      await client
        .readContract({ address, abi, functionName: "recordedAt", args: [`0x${root}`] })
        .catch(unanswered),
    );
    if (at === 0)
      refute(
        `The anchor ${root} is not recorded in ${contract}. One is recorded within minutes of its making.`,
      );
    latest = Math.max(latest, at);
  }
  const what = report.anchors.size === 1 ? "The anchor was" : `All ${report.anchors.size} anchors were`;
  report.proved(
    `${what} on chain ${chainId} by ${isoTime(latest * SECOND_MS)}, recorded in ${contract} by ${publisher}.`,
  );
}
