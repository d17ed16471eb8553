import type { Pico } from "../../../core/money/pico.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Facts } from "../../ui/bits.tsx";
import { Code } from "../../ui/code.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { exactUsd, picoOf, plural, shortened } from "../../ui/format.ts";
import { type Chain, isSameHex, networkName } from "../../wallet/chain.ts";
import { useBrowserWallet } from "../../wallet/choice.tsx";
import { payTreasury } from "../../wallet/wallet.ts";
import { typedAmount } from "./amount.ts";
import type { Wallet } from "./wallets.tsx";

// A deposit is credited to whoever sent it. So the treasury's address is shown whole only to someone who has a
// wallet here and has said that they will send from it, and the browser's wallet is never asked to send as another.

export interface Sent {
  transaction: string;
  wallet: string;
  pico: Pico;
}

export function LinkFirst({ chain, onLink }: { chain: Chain; onLink(): void }) {
  const { may } = useSession();
  const action = may("manage_account") && (
    <button type="button" class="primary" onClick={onLink}>
      Link a wallet
    </button>
  );
  return (
    <Empty title="First link the wallet that you will pay from" action={action}>
      This gateway takes {chain.token.name} on {networkName(chain)}. A deposit is credited by the address that
      sent it, so one from an exchange, or from a wallet that is not linked, does not reach this account.
      {!action && " Linking takes a key that can manage the account."}
    </Empty>
  );
}

export function FromBrowser({ chain, onSent }: { chain: Chain; onSent(sent: Sent): void }) {
  const { api } = useSession();
  const browser = useBrowserWallet();
  async function send(fields: FormData) {
    const pico = typedAmount(textOf(fields, "amount"));
    const wallet = await browser.connect();
    // Read again, since someone may have unlinked it while this screen was open.
    const { data: ours } = await api("GET /api/v1/wallets");
    if (!ours.some(({ address }) => isSameHex(address, wallet.address)))
      throw new Error(
        `Nothing was sent: the wallet is set to ${wallet.address}, which is not linked to this account. Link it first, or choose a linked address in the wallet.`,
      );
    onSent({ transaction: await payTreasury(wallet, chain, pico), wallet: wallet.address, pico });
  }
  return (
    <Form submit="Send from the wallet" onSubmit={send}>
      {browser.field}
      <Field label="Amount, in dollars" hint="The wallet asks you to confirm, and pays the network's fee.">
        <input name="amount" required inputMode="decimal" />
      </Field>
    </Form>
  );
}

export function ByHand(props: {
  chain: Chain;
  wallets: Wallet[];
  isSure: boolean;
  onSure(is: boolean): void;
}) {
  const { chain, wallets, isSure } = props;
  return (
    <>
      <p class="note warn">
        Never send from an exchange. The money would be credited to the exchange's address, and you could not
        get it back. Send only from:
      </p>
      <ul class="funds-senders" aria-label="Wallets to send from">
        {wallets.map(({ address }) => (
          <li key={address}>
            <code>{address}</code>
          </li>
        ))}
      </ul>
      <label class="check">
        <input
          type="checkbox"
          checked={isSure}
          onChange={(event) => props.onSure(event.currentTarget.checked)}
        />
        I am sending from {wallets.length === 1 ? "this wallet" : "one of these wallets"}
      </label>
      {isSure && (
        <>
          <Code label="Send to the treasury" text={chain.treasury} wraps />
          <p class="faint small">
            Send only {chain.token.name}, on {networkName(chain)}. It is listed below once it is in a block.
            If your wallet asks which token that is, its contract is <code>{chain.token.address}</code>. Do
            not send to the contract.
          </p>
        </>
      )}
    </>
  );
}

/** No address is whole here, where it could be taken for the one to send to. */
export function Terms({ chain }: { chain: Chain }) {
  const { token, treasury, finality, early_credit_usd: early } = chain;
  const final =
    typeof finality === "number"
      ? `Once its block has ${plural(finality, "more block")} on top`
      : `Once the chain calls its block ${finality}`;
  return (
    <Facts
      of={{
        Network: networkName(chain),
        Token: `${token.name}, at a dollar each`,
        "Token's contract": <code>{shortened(token.address)}</code>,
        Treasury: <code>{shortened(treasury)}</code>,
        Credited: final,
        "Early credit": picoOf(early) > 0n && `Up to ${exactUsd(early)} before then`,
      }}
    />
  );
}
