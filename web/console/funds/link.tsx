import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice } from "../../ui/bits.tsx";
import { Code } from "../../ui/code.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import type { Chain } from "../../wallet/chain.ts";
import { useBrowserWallet } from "../../wallet/choice.tsx";
import { prove } from "../../wallet/wallet.ts";

const WAYS = { browser: "In this browser", elsewhere: "Elsewhere" };

interface Signing {
  challenge(address: string): Promise<{ data: { message: string } }>;
  link(proof: { message: string; signature: string }): Promise<void>;
  onCancel(): void;
}

/** Links a wallet to the account or, with `team`, binds it to that. */
export function LinkDialog(props: { chain: Chain; team?: string; onLinked(): void; onClose(): void }) {
  const { chain, team: team_id = null, onLinked, onClose } = props;
  const { api } = useSession();
  const [way, setWay] = useState<keyof typeof WAYS>("browser");
  const signing: Signing = {
    challenge: (address) => api("POST /api/v1/wallets/challenge", { body: { address, team_id } }),
    async link(proof) {
      await api("POST /api/v1/wallets", { body: { ...proof, team_id } });
      onLinked();
      onClose();
    },
    onCancel: onClose,
  };
  return (
    <Dialog title={team_id ? "Bind a wallet" : "Link a wallet"} onClose={onClose}>
      <p>
        The wallet signs a message, which costs nothing. From then on, what it sends to the treasury is
        credited to this account.{" "}
        {team_id ? "It can also sign in as an owner of this team." : "It cannot sign in."}
      </p>
      <Choice label="Where the wallet is" options={WAYS} value={way} onChange={setWay} />
      {way === "browser" ? <InBrowser chain={chain} {...signing} /> : <Elsewhere {...signing} />}
    </Dialog>
  );
}

function InBrowser({ chain, challenge, link, onCancel }: Signing & { chain: Chain }) {
  const wallet = useBrowserWallet();
  const sign = async () => link(await prove(await wallet.connect(), chain, challenge));
  return (
    <Form submit="Sign with the wallet" onSubmit={sign} onCancel={onCancel}>
      {wallet.field}
    </Form>
  );
}

function Elsewhere({ challenge, link, onCancel }: Signing) {
  const [message, setMessage] = useState<string | null>(null);
  const ask = async (fields: FormData) =>
    setMessage((await challenge(textOf(fields, "address"))).data.message);
  if (message === null)
    return (
      <Form key="address" submit="Get the message" onSubmit={ask} onCancel={onCancel}>
        <Field label="The wallet's address">
          <input name="address" required placeholder="0x…" spellcheck={false} />
        </Field>
      </Form>
    );
  return (
    <Form
      key="signature"
      submit="Send the signature"
      onSubmit={(fields) => link({ message, signature: textOf(fields, "signature") })}
      onCancel={() => setMessage(null)}
    >
      <Code label="Message" text={message} wraps />
      <Field
        label="Signature"
        hint="Sign the message exactly as it is, with personal_sign, within five minutes."
      >
        <input name="signature" required placeholder="0x…" spellcheck={false} />
      </Field>
    </Form>
  );
}
