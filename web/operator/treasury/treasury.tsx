import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Facts, Section, Stat } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { alignedUsd, count, exactUsd, moment, picoOf, words } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { type Chain, networkName, useChain } from "../../wallet/chain.ts";
import { Payouts } from "./payouts.tsx";

type Books = DataOf<"GET /admin/treasury">;
type Signer = Books["signers"][number];

const LEAD = "What the treasury holds on the chain, beside what the ledger says that it should.";

export function Treasury() {
  const chain = useChain();
  if (chain.value) return <OnChain chain={chain.value} />;
  return (
    <>
      <Heading title="Treasury" lead={LEAD} />
      <Loaded from={chain}>
        {() => (
          <Empty title="This gateway has no chain">
            To take deposits and x402 payments, set <code>CHAIN_RPC_URL</code>, <code>CHAIN_ID</code>,{" "}
            <code>CHAIN_TOKEN</code> and <code>CHAIN_TREASURY</code>. To try it on your own machine, run{" "}
            <code class="unbroken">npm start -- --chain</code>.
          </Empty>
        )}
      </Loaded>
      {/* They are in the database, and matter most while the node is down. */}
      {chain.error !== undefined && <Payouts onChanged={chain.reload} />}
    </>
  );
}

function OnChain({ chain }: { chain: Chain }) {
  const { api } = useSession();
  const books = useLoad(async (signal) => (await api("GET /admin/treasury", { signal })).data);
  const read = () => api("POST /admin/jobs/{name}/run", { params: { name: "deposits" } }).then(books.reload);
  return (
    <>
      <Heading title="Treasury" lead={LEAD}>
        <ActionButton onClick={read}>Read the chain now</ActionButton>
      </Heading>
      <Loaded from={books}>
        {(books) => (
          <>
            <Agreement of={books} />
            <div class="stats">
              <Stat label="Holds" note="By the token's own word">
                {books.holds_usd === null ? "Not known" : exactUsd(books.holds_usd)}
              </Stat>
              <Stat label="Should hold" note="The sum of the lines below">
                {exactUsd(books.should_hold_usd)}
              </Stat>
            </div>
            <Lines of={books} />
            <Section title="Signing wallets">
              <Table
                label="Signing wallets"
                rows={books.signers}
                keyOf={({ role }) => role}
                columns={SIGNER_COLUMNS}
                empty={
                  <Empty title="The gateway signs nothing">
                    Payouts need <code>CHAIN_TREASURY_KEY</code>, and the relay <code>CHAIN_RELAY_KEY</code>.
                  </Empty>
                }
              />
            </Section>
          </>
        )}
      </Loaded>
      <Payouts onChanged={books.reload} />
      <Section title="Chain">
        <div class="card">
          <Facts
            of={{
              Network: networkName(chain),
              Token: chain.token.name,
              "Token's contract": <code>{chain.token.address}</code>,
              Treasury: <code>{chain.treasury}</code>,
              "Anchors' contract": chain.anchors && <code>{chain.anchors}</code>,
            }}
          />
        </div>
      </Section>
    </>
  );
}

function Agreement({ of: { holds_usd, should_hold_usd, block, checked_at } }: { of: Books }) {
  const note = (tone: string, verdict: string) => (
    <div class={`note ${tone}`} role="status">
      <h2>{verdict}</h2>
      <p>
        At block {count(block)}
        {checked_at && `, read ${moment(checked_at)}`}
      </p>
    </div>
  );
  if (holds_usd === null) return note("warn", "The sums cannot be compared until the indexer has caught up");
  const overPico = picoOf(holds_usd) - picoOf(should_hold_usd);
  if (overPico === 0n) return note("good", "The two sums agree");
  const gap = overPico > 0n ? `${exactUsd(overPico)} more` : `${exactUsd(-overPico)} less`;
  return note("bad", `The treasury holds ${gap} than it should`);
}

function Lines({ of: { lines } }: { of: Books }) {
  const dollars = alignedUsd(lines.map(({ amount_usd }) => String(picoOf(amount_usd))));
  const named = ({ name, meaning }: Books["lines"][number]) => (
    <>
      {name.charAt(0).toUpperCase() + words(name.slice(1))}
      <small>{meaning}</small>
    </>
  );
  return (
    <Table
      label="What it should hold"
      rows={lines}
      keyOf={({ name }) => name}
      columns={[
        { title: "Line", cell: named },
        { title: "Amount", kind: "number", cell: ({ amount_usd }) => dollars(picoOf(amount_usd)) },
      ]}
    />
  );
}

/** In the chain's own coin, which has 18 decimals. */
function gasOf({ gas_wei }: Signer) {
  if (gas_wei === "0") return <Badge tone="bad">None</Badge>;
  const format = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6, roundingMode: "trunc" });
  return format.format(`${gas_wei}e-18` as Intl.StringNumericLiteral);
}

const SIGNER_COLUMNS: Column<Signer>[] = [
  {
    title: "Wallet",
    cell: ({ role, wallet }) => (
      <>
        {role === "treasury" ? "Treasury" : "Relay"}
        <small>
          <code>{wallet}</code>
        </small>
      </>
    ),
  },
  {
    title: "Oldest not final",
    cell: ({ waiting_since }) => (waiting_since ? moment(waiting_since) : "None"),
  },
  { title: "Coins for gas", kind: "number", cell: gasOf },
];
