import { useEffect, useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice, Empty, Section, Stat } from "../../ui/bits.tsx";
import { exactUsd, picoOf, usd } from "../../ui/format.ts";
import { Loaded, useLoad, useReturn } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { type Chain, useChain } from "../../wallet/chain.ts";
import { ByHand, FromBrowser, LinkFirst, Terms } from "./add.tsx";
import { Deposits, OnItsWay, useDeposits } from "./deposits.tsx";
import { LinkDialog } from "./link.tsx";
import { Refunds } from "./refunds.tsx";
import { Wallets } from "./wallets.tsx";
import { Withdrawals } from "./withdrawals.tsx";
import "./funds.css";

const WAYS = { browser: "From this browser", hand: "By hand" };

export function Funds() {
  const { api } = useSession();
  const chain = useChain();
  const credits = useLoad(async (signal) => (await api("GET /api/v1/credits", { signal })).data);
  useReturn(credits.reload);
  return (
    <>
      <Heading
        title="Funds"
        lead="The prepaid balance, and the money that comes into it and goes back out."
      />
      <Loaded from={credits}>
        {({ balance_usd, held_usd }) => (
          <div class="stats">
            <Stat
              label="Balance"
              note={
                usd(balance_usd) === exactUsd(balance_usd) ? "Prepaid" : `Exactly ${exactUsd(balance_usd)}`
              }
            >
              {usd(balance_usd)}
            </Stat>
            {picoOf(held_usd) > 0n && (
              <Stat label="Held" note="Of the balance, for calls in progress">
                {usd(held_usd)}
              </Stat>
            )}
          </div>
        )}
      </Loaded>
      <Loaded from={chain}>
        {(chain) => (chain ? <OnChain chain={chain} onMoved={credits.reload} /> : <FromOperator />)}
      </Loaded>
      <Refunds />
    </>
  );
}

function FromOperator() {
  const { key } = useSession();
  return (
    <Section title="Add funds">
      <Empty title="Credit is added by this gateway's operator">
        It takes no deposits on a chain. Ask the operator for credit, and give your account's id:{" "}
        <code>{key?.workspace_id}</code>
      </Empty>
    </Section>
  );
}

function OnChain({ chain, onMoved }: { chain: Chain; onMoved(): void }) {
  const { api } = useSession();
  const [way, setWay] = useState<keyof typeof WAYS>("browser");
  const [isLinking, setLinking] = useState(false);
  const wallets = useLoad(async (signal) => (await api("GET /api/v1/wallets", { signal })).data);
  const rooms = useLoad(async (signal) => (await api("GET /api/v1/withdrawals/available", { signal })).data);
  useReturn(wallets.reload);

  // The word that someone gave was about the wallets that were listed then.
  const senders = wallets.value?.map(({ address }) => address).join();
  const [sureOf, setSureOf] = useState<string | null>(null);
  const isSure = sureOf === senders;

  const deposits = useDeposits(way === "hand" && isSure);
  function reloadAmounts() {
    rooms.reload();
    onMoved();
  }
  useEffect(reloadAmounts, [JSON.stringify(deposits.list.value)]);
  const link = () => setLinking(true);
  return (
    <>
      <Section title="Add funds">
        <Loaded from={wallets}>
          {(wallets) =>
            wallets.length === 0 ? (
              <LinkFirst chain={chain} onLink={link} />
            ) : (
              <div class="columns funds-add">
                <div class="card form">
                  <Choice label="How to send" options={WAYS} value={way} onChange={setWay} />
                  {way === "hand" ? (
                    <ByHand
                      chain={chain}
                      wallets={wallets}
                      isSure={isSure}
                      onSure={(is) => setSureOf((is && senders) || null)}
                    />
                  ) : deposits.sent ? (
                    <OnItsWay sent={deposits.sent} onDismiss={() => deposits.expect(null)} />
                  ) : (
                    <FromBrowser chain={chain} onSent={deposits.expect} />
                  )}
                </div>
                <div class="card">
                  <Terms chain={chain} />
                </div>
              </div>
            )
          }
        </Loaded>
      </Section>
      <Deposits {...deposits} />
      {wallets.value?.[0] && <Wallets wallets={wallets.value} onLink={link} onChanged={wallets.reload} />}
      <Loaded from={rooms}>
        {(rooms) => <Withdrawals chain={chain} rooms={rooms} onMoved={reloadAmounts} />}
      </Loaded>
      {isLinking && <LinkDialog chain={chain} onLinked={wallets.reload} onClose={() => setLinking(false)} />}
    </>
  );
}
