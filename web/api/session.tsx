import { type ComponentChildren, createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { allows, type Permission } from "../../core/keys/permissions.ts";
import { Field, Form, textOf } from "../ui/form.tsx";
import { Failure, Loading, messageOf } from "../ui/load.tsx";
import { Page } from "../ui/page.tsx";
import { useRestored } from "../ui/restored.ts";
import { whenNotHeld } from "../ui/router.ts";
import { type Api, ApiError, createApi, type DataOf } from "./client.ts";
import { ADMIN_TOKEN, API_KEY, type Credential, takeFromLink, takeInvite } from "./credentials.ts";
import { Join, OtherWaysIn } from "./ways-in.tsx";

export interface Session {
  api: Api;
  token: string;
  /** The key as it was at sign-in. The operator has none. */
  key: DataOf<"GET /api/v1/key"> | null;
  /** Its scope would let it manage, but at sign-in it had a rulebook or was stopped. */
  isLeashed: boolean;
  may(permission: Permission): boolean;
  signOut(): void;
}

interface Door {
  credential: Credential;
  label: string;
  hint: string;
  /** Throws unless the gateway takes the token. */
  check(api: Api): Promise<Session["key"]>;
}

const DOORS = {
  customer: {
    credential: API_KEY,
    label: "API key",
    hint: "It starts with sk-wb-. This gateway's operator gives you your first one.",
    check: async (api) => (await api("GET /api/v1/key")).data,
  },
  operator: {
    credential: ADMIN_TOKEN,
    label: "Admin token",
    hint: "The value of ADMIN_TOKEN.",
    check: (api) => api("GET /admin/settings").then(() => null),
  },
} satisfies Record<string, Door>;

async function isKeptFromManaging(key: NonNullable<Session["key"]>, api: Api): Promise<boolean> {
  // The key of a passkey's or a wallet's sign-in can have no rulebook.
  if (key.browser || !allows(key, "manage_keys")) return false;
  const { data } = await api("GET /api/v1/agents/{key_hash}", { params: { key_hash: "me" } });
  return data.policy !== null || data.killed;
}

type State =
  | { kind: "checking" }
  | { kind: "unreachable"; error: unknown }
  | { kind: "out"; reason?: string }
  | { kind: "in"; session: Session };

const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("useSession needs a SignedIn around it");
  return session;
}

/** Shows its children to someone who is signed in, and a form to anyone else. */
export function SignedIn(props: { as: keyof typeof DOORS; title: string; children: ComponentChildren }) {
  const door: Door = DOORS[props.as];
  const isCustomer = props.as === "customer";
  const [state, setState] = useState<State>({ kind: "checking" });
  const [invite, setInvite] = useState(() => (isCustomer ? takeInvite() : null));

  function signOut(reason?: string) {
    door.credential.forget();
    setState({ kind: "out", reason });
  }

  async function signIn(token: string) {
    const key = await door.check(createApi(token));
    const isLeashed = key !== null && (await isKeptFromManaging(key, createApi(token)));
    door.credential.write(token);
    const api = createApi(token, ({ message }) => door.credential.read() === token && signOut(message));
    const may = (permission: Permission) =>
      key !== null && allows(key, permission) && !(isLeashed && permission.startsWith("manage_"));
    function leave() {
      // A sign-in's key exists only for this tab, so it ends at the gateway too.
      if (key?.browser) api("DELETE /api/v1/sign-ins/{id}", { params: { id: key.hash } }).catch(() => null);
      signOut();
    }
    setState({ kind: "in", session: { api, token, key, isLeashed, may, signOut: leave } });
  }

  function resume(token = door.credential.read()) {
    if (!token) return setState({ kind: "out" });
    setState({ kind: "checking" });
    signIn(token).catch((error) => {
      if (error instanceof ApiError && error.status === 401) signOut(messageOf(error));
      else setState({ kind: "unreachable", error });
    });
  }

  useEffect(() => {
    resume(takeFromLink(door.credential) ?? undefined);
    // A link that is pasted over this page's address changes only the fragment.
    const onLink = () => {
      const token = takeFromLink(door.credential);
      const code = isCustomer ? takeInvite() : null;
      whenNotHeld(() => {
        if (token) resume(token);
        setInvite(code);
      });
    };
    addEventListener("hashchange", onLink);
    return () => removeEventListener("hashchange", onLink);
  }, []);

  useRestored(() => {
    if (state.kind !== "in" || state.session.token !== door.credential.read()) resume();
  });

  if (invite) return <Join code={invite} onJoined={(token) => signIn(token).then(() => setInvite(null))} />;
  if (state.kind === "in") return <SessionContext value={state.session}>{props.children}</SessionContext>;
  return (
    <Page>
      <section class="card sign-in">
        <h1>{props.title}</h1>
        {state.kind === "checking" && <Loading />}
        {state.kind === "unreachable" && <Failure error={state.error} retry={() => resume()} />}
        {state.kind === "out" && <SignInForm door={door} reason={state.reason} signIn={signIn} />}
        {state.kind === "out" && isCustomer && <OtherWaysIn signIn={signIn} />}
      </section>
    </Page>
  );
}

function SignInForm(props: { door: Door; reason?: string; signIn(token: string): Promise<void> }) {
  return (
    <>
      {props.reason && <Failure error={`You were signed out. ${props.reason}`} />}
      <Form submit="Sign in" onSubmit={(fields) => props.signIn(textOf(fields, "token"))}>
        <Field label={props.door.label} hint={props.door.hint}>
          <input name="token" type="password" required autocomplete="off" spellcheck={false} />
        </Field>
      </Form>
      <p class="faint small">It stays in this tab, and is forgotten when you sign out or close the tab.</p>
    </>
  );
}
