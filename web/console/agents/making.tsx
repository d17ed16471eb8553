import { useRef } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Options } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { NewSecret } from "../../ui/new-secret.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import type { Key } from "../keys/key.ts";
import { useTeams } from "../teams/team.ts";
import type { Agent } from "./agent.ts";
import { useStart } from "./start.tsx";

interface Closes {
  onClose(): void;
}

/** Once its secret has been shown, a new agent's page opens. */
function useMade(onClose: () => void) {
  const hash = useRef<string | null>(null);
  function close() {
    onClose();
    if (hash.current) go(hrefOf(["agents", hash.current]));
  }
  return { hash, close };
}

/** Only for a key that is in no team, in an account that has some. */
export function TeamField({ none }: { none: string }) {
  const { key } = useSession();
  const teams = useTeams().value ?? [];
  if (key?.team_id || teams.length === 0) return null;
  return (
    <Field label="Team" hint="It cannot be changed later.">
      <select name="team_id">
        <Options of={{ "": none, ...Object.fromEntries(teams.map(({ id, name }) => [id, name])) }} />
      </select>
    </Field>
  );
}

export function NewAgent({ onClose }: Closes) {
  const { api } = useSession();
  const [start, made] = [useStart(), useMade(onClose)];
  async function make(fields: FormData) {
    const policy = start.policy();
    const team_id = textOf(fields, "team_id") || undefined;
    const { key, data } = await api("POST /api/v1/keys", {
      body: { name: textOf(fields, "name"), scope: "inference", team_id },
    });
    try {
      await api("PUT /api/v1/agents/{key_hash}/policy", { params: { key_hash: data.hash }, body: policy });
    } catch (error) {
      // Nobody has seen its secret, so a key that cannot be deleted now is only clutter.
      await api("DELETE /api/v1/keys/{hash}", { params: { hash: data.hash } }).catch(() => null);
      throw error;
    }
    made.hash.current = data.hash;
    return key;
  }
  return (
    <NewSecret title="New agent" submit="Create agent" label="API key" make={make} onClose={made.close}>
      <Field label="Name" hint="It gets a key of its own, which can only call.">
        <input name="name" required maxLength={100} />
      </Field>
      <TeamField none="None" />
      {start.fields}
    </NewSecret>
  );
}

/** Gives one of `keys` its first rulebook. */
export function Leash({ keys, onSaved, onClose }: Closes & { keys: Key[]; onSaved(hash: string): void }) {
  const { api } = useSession();
  const start = useStart();
  async function save(fields: FormData) {
    const key_hash = textOf(fields, "key");
    await api("PUT /api/v1/agents/{key_hash}/policy", { params: { key_hash }, body: start.policy() });
    onClose();
    onSaved(key_hash);
  }
  return (
    <Dialog title="Give a key a rulebook" onClose={onClose}>
      <Form submit="Give it this rulebook" onSubmit={save} onCancel={onClose}>
        <Field
          label="Key"
          hint="From then on it can manage nothing, whatever its scope. What it has lately spent counts against the caps."
        >
          <select name="key" required>
            {keys.length > 1 && <option value="">Choose one</option>}
            <Options
              of={Object.fromEntries(keys.map(({ hash, name, label }) => [hash, `${name} (${label})`]))}
            />
          </select>
        </Field>
        {start.fields}
      </Form>
    </Dialog>
  );
}

export function Duplicate({ of: { key_hash, name }, onClose }: Closes & { of: Agent }) {
  const { api } = useSession();
  const made = useMade(onClose);
  async function make(fields: FormData) {
    const body = { name: textOf(fields, "name") || undefined };
    const { key, data } = await api("POST /api/v1/agents/{key_hash}/duplicate", {
      params: { key_hash },
      body,
    });
    made.hash.current = data.hash;
    return key;
  }
  return (
    <NewSecret
      title={`Duplicate ${name}`}
      submit="Duplicate"
      label="API key"
      make={make}
      onClose={made.close}
    >
      <p>A new key gets its settings, guardrails and rules, and none of its spending, history or stop.</p>
      <Field label="Name" hint="Empty for the same name, marked as a copy.">
        <input name="name" maxLength={100} />
      </Field>
    </NewSecret>
  );
}
