import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Facts, Section } from "../../ui/bits.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, onDemand, useLoad } from "../../ui/load.tsx";
import { useChain } from "../../wallet/chain.ts";
import { mayGrant } from "./team.ts";

const LinkDialog = onDemand(async () => (await import("../funds/link.tsx")).LinkDialog);
const Unlink = onDemand(async () => (await import("../funds/wallets.tsx")).Unlink);

export function TeamWallet({ team }: { team: string }) {
  const { api, may, key: own } = useSession();
  const chain = useChain().value;
  const bound = useLoad(async (signal) => {
    const { data } = await api("GET /api/v1/wallets", { signal });
    return data.find(({ team_id }) => team_id === team) ?? null;
  });
  const [open, setOpen] = useState<"bind" | "unbind" | null>(null);
  const wallet = bound.value;
  // A wallet that is bound can be unbound while the chain's node is down.
  if (!chain && !wallet) return null;
  const action = may("manage_team") && mayGrant(own, "owner") && wallet !== undefined && (
    <button type="button" onClick={() => setOpen(wallet ? "unbind" : "bind")}>
      {wallet ? "Unbind" : "Bind a wallet"}
    </button>
  );
  const close = () => setOpen(null);
  return (
    <Section title="Wallet" actions={action}>
      <Loaded from={bound}>
        {(wallet) =>
          wallet ? (
            <div class="card">
              <Facts
                of={{
                  Address: <code>{wallet.address}</code>,
                  "It can": "Sign in as an owner of this team, and pay into the account",
                  Since: moment(wallet.created_at),
                }}
              />
            </div>
          ) : (
            <Empty title="No wallet is bound">
              A team's wallet signs in as its owner, and what it deposits is credited to the account.
            </Empty>
          )
        }
      </Loaded>
      {open === "bind" && chain && (
        <LinkDialog chain={chain} team={team} onLinked={bound.reload} onClose={close} />
      )}
      {open === "unbind" && wallet && (
        <Unlink verb="Unbind" of={wallet} onDone={bound.reload} onClose={close} />
      )}
    </Section>
  );
}
