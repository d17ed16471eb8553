import { useRef, useState } from "preact/hooks";
import { Facts } from "../ui/bits.tsx";
import { ActionButton, Form } from "../ui/form.tsx";
import { Loaded, useLoad } from "../ui/load.tsx";
import { NewSecret } from "../ui/new-secret.tsx";
import { Page } from "../ui/page.tsx";
import { useChain } from "../wallet/chain.ts";
import { WalletSignIn } from "../wallet/sign-in.tsx";
import { publicApi } from "./client.ts";
import { joinWithPasskey, signInWithPasskey } from "./passkeys.ts";

type SignIn = (key: string) => Promise<void>;

/** For someone who has no API key. */
export function OtherWaysIn({ signIn }: { signIn: SignIn }) {
  const signUp = useLoad((signal) => publicApi("GET /api/v1/sign-up", { signal }));
  const chain = useChain().value;
  const [isSigningUp, setSigningUp] = useState(false);
  const made = useRef<string>(null);
  async function open() {
    made.current = (await publicApi("POST /api/v1/sign-up")).key;
    return made.current;
  }
  return (
    <div class="row">
      <ActionButton onClick={async () => signIn(await signInWithPasskey())}>Use a passkey</ActionButton>
      {chain && <WalletSignIn chain={chain} signIn={signIn} />}
      {signUp.value?.data.open && (
        <button type="button" onClick={() => setSigningUp(true)}>
          Open an account
        </button>
      )}
      {chain && (
        <p class="faint small">
          A wallet that is new here gets an account of its own, and can then be linked to no other. To pay
          into an account that you have, sign in with its key, and link the wallet under Funds.
        </p>
      )}
      {isSigningUp && (
        <NewSecret
          title="Open an account"
          submit="Open it"
          label="Management key"
          make={open}
          onClose={() => (made.current ? signIn(made.current) : setSigningUp(false))}
        >
          <p>It needs no email, and starts without credit. Its key is the only way in, so keep that safe.</p>
        </NewSecret>
      )}
    </div>
  );
}

export function Join({ code, onJoined }: { code: string; onJoined: SignIn }) {
  const offer = useLoad(
    (signal) => publicApi("POST /api/v1/passkeys/join/options", { body: { code }, signal }),
    [code],
  );
  return (
    <Page>
      <section class="card sign-in">
        <h1>Join a team</h1>
        <Loaded from={offer}>
          {({ data: { team_name, invite } }) => (
            <Form
              submit="Create a passkey and join"
              onSubmit={async () => onJoined(await joinWithPasskey(code))}
            >
              <Facts of={{ Team: team_name, "Your name": invite.name, Role: invite.role }} />
              <p class="faint small">You will sign in with the passkey. There is no email and no password.</p>
            </Form>
          )}
        </Loaded>
      </section>
    </Page>
  );
}
