import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Section } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { moment, shortened } from "../../ui/format.ts";
import { RowActions, Table } from "../../ui/table.tsx";
import { isSameHex } from "../../wallet/chain.ts";
import { useTeams } from "../teams/team.ts";

export type Wallet = ItemOf<"GET /api/v1/wallets">;

export function Wallets(props: { wallets: Wallet[]; onLink(): void; onChanged(): void }) {
  const { may } = useSession();
  const teams = useTeams().value;
  const [unlinking, setUnlinking] = useState<Wallet | null>(null);
  function powersOf({ role, team_id }: Wallet): string {
    if (role === "owner") return "Pay in, and sign in. This is its own account.";
    if (role === "linked") return "Pay in";
    const team = teams ? teams.find(({ id }) => id === team_id)?.name : "its team";
    return team ? `Pay in, and sign in as an owner of ${team}` : "Pay in. Its team has been deleted.";
  }
  const unlinker = (wallet: Wallet) =>
    may("manage_account") &&
    wallet.role !== "owner" && (
      <RowActions name={shortened(wallet.address)} of={{ Unlink: () => setUnlinking(wallet) }} />
    );
  const linker = may("manage_account") && (
    <button type="button" onClick={props.onLink}>
      Link another wallet
    </button>
  );
  return (
    <Section title="Wallets" actions={linker}>
      <Table
        label="Wallets"
        rows={props.wallets}
        keyOf={({ address }) => address}
        columns={[
          { title: "Wallet", cell: ({ address }) => <code>{address}</code> },
          { title: "It can", cell: powersOf },
          { title: "Since", cell: ({ created_at }) => moment(created_at) },
          { title: "Actions", kind: "actions", cell: unlinker },
        ]}
      />
      {unlinking && (
        <Unlink verb="Unlink" of={unlinking} onDone={props.onChanged} onClose={() => setUnlinking(null)} />
      )}
    </Section>
  );
}

export function Unlink(props: { verb: string; of: Wallet; onDone(): void; onClose(): void }) {
  const { api, key: own } = useSession();
  const { address, role } = props.of;
  const unlink = () => api("DELETE /api/v1/wallets/{address}", { params: { address } }).then(props.onDone);
  const isMine = own?.browser && isSameHex(own.name, address);
  return (
    <Confirm
      title={`${props.verb} this wallet?`}
      action={`${props.verb} wallet`}
      onConfirm={unlink}
      onClose={props.onClose}
    >
      What <code>{address}</code> has been credited stays here. Anything more that it sends, or that is on its
      way and not listed yet, goes to an account of the wallet's own.
      {role === "team" &&
        ` Its browsers are signed out${isMine ? ", this one too" : ""}. The keys that it made or rotated are disabled.`}
    </Confirm>
  );
}
