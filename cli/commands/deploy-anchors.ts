import { parseArgs } from "node:util";
import { Address } from "../../core/chain/values.ts";
import { CHAIN_VARIABLES } from "../../core/chain/variables.ts";
import type { Command } from "../command.ts";
import { UserError } from "../user-error.ts";

const POLL_MS = 1000;

export const deployAnchors: Command = {
  summary: "Deploy the contract that records anchors on a chain",
  usage: `RELAY

  RELAY   the address of the gateway's CHAIN_RELAY_KEY, which alone may record

The node comes from CHAIN_RPC_URL, and the key that pays from DEPLOYER_KEY. It prints the value for CHAIN_ANCHORS.`,

  async run(args) {
    const { positionals } = parseArgs({ args, allowPositionals: true });
    const relay = Address.safeParse(positionals[0] ?? "");
    if (!relay.success) throw new UserError(`the relay ${relay.error.issues[0]?.message}.`);
    const url = CHAIN_VARIABLES.CHAIN_RPC_URL.safeParse(process.env.CHAIN_RPC_URL).data;
    const key = CHAIN_VARIABLES.CHAIN_RELAY_KEY.safeParse(process.env.DEPLOYER_KEY).data;
    if (!url || !key)
      throw new UserError("set CHAIN_RPC_URL to a node's URL, and DEPLOYER_KEY to a private key.");
    const { compiled, deploy, walletAt } = await import("../chain/contracts.ts");
    const address = await deploy(walletAt(url, key, POLL_MS), compiled("Anchors"), [relay.data]).catch(
      (error) => {
        // viem's whole message quotes the URL, which has a key in it.
        throw error instanceof UserError
          ? error
          : new UserError(`the contract was not deployed: ${error.shortMessage}`);
      },
    );
    console.log(address);
  },
};
