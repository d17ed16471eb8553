import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { Options } from "../../ui/fields.tsx";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import { hrefOf } from "../../ui/router.ts";
import { Replay } from "../agent-record/replay.tsx";
import type { Key } from "../keys/key.ts";
import { type Agent, type Playbook, usePlaybooks } from "./agent.ts";
import { DryRun } from "./dry-run.tsx";
import { useEditing } from "./editing.tsx";
import { Leash } from "./making.tsx";
import type { Policy } from "./rulebook/draft.ts";
import { RulebookEditor } from "./rulebook/editor.tsx";
import { RulebookProse } from "./rulebook/prose.tsx";
import { Versions } from "./versions.tsx";

interface RulesProps {
  agent: Agent;
  keys: Key[];
  mayRule: boolean;
  onChanged(): void;
}

export function Rules({ agent, keys, mayRule, onChanged }: RulesProps) {
  const { api } = useSession();
  const { key_hash: keyHash, policy, playbook_id } = agent;
  const params = { key_hash: keyHash };
  const playbooks = usePlaybooks().value ?? [];
  const editing = useEditing(agent.sha256);
  const [open, setOpen] = useState<"leash" | "follow" | "remove" | null>(null);
  const close = () => setOpen(null);

  async function save(body: Policy) {
    await api("PUT /api/v1/agents/{key_hash}/policy", { params, body });
    onChanged();
    editing.end();
  }
  if (editing.isOn)
    return (
      <Section title="Edit the rulebook">
        {editing.warning}
        <RulebookEditor
          policy={policy ?? {}}
          submit="Save rulebook"
          onSave={save}
          onCancel={editing.end}
          beside={(draft) => (
            <>
              <DryRun keyHash={keyHash} draft={draft} />
              <Replay keyHash={keyHash} policy={draft} />
            </>
          )}
        />
      </Section>
    );

  const followable = playbooks.filter(({ team_id }) => team_id === null || team_id === agent.team_id);
  const followed = playbooks.find(({ id }) => id === playbook_id);
  const actions = (
    <>
      {!policy && (
        <ActionButton class="primary" onClick={() => setOpen("leash")}>
          Give it a rulebook
        </ActionButton>
      )}
      {policy && !playbook_id && editing.button}
      {followable.length > 0 && (
        <ActionButton onClick={() => setOpen("follow")}>
          {playbook_id ? "Change playbook" : "Follow a playbook"}
        </ActionButton>
      )}
      {policy && (
        <ActionButton class="quiet" label="Remove the rulebook" onClick={() => setOpen("remove")}>
          Remove
        </ActionButton>
      )}
    </>
  );
  return (
    <div class={policy ? "rulebook-editor" : undefined}>
      <Section title="Rulebook" actions={mayRule && actions}>
        {playbook_id && (
          <p class="faint small">
            These are the rules of{" "}
            {followed ? <a href={hrefOf(["playbooks", followed.id])}>{followed.name}</a> : "a playbook"}, and
            change with it.
          </p>
        )}
        {policy ? (
          <div class="card">
            <RulebookProse policy={policy} />
          </div>
        ) : (
          <Empty title="No rulebook">Only the key's own budget and limits bind it.</Empty>
        )}
      </Section>
      {policy && <DryRun key={agent.sha256} keyHash={keyHash} />}
      {open === "leash" && (
        <Leash keys={keys.filter(({ hash }) => hash === keyHash)} onSaved={onChanged} onClose={close} />
      )}
      {open === "follow" && <Follow agent={agent} among={followable} onChanged={onChanged} onClose={close} />}
      {open === "remove" && (
        <Confirm
          title="Remove this rulebook?"
          action="Remove rulebook"
          onConfirm={() => api("DELETE /api/v1/agents/{key_hash}/policy", { params }).then(onChanged)}
          onClose={close}
        >
          From its next call, only the key's own budget and limits bind <strong>{agent.name}</strong>. A stop
          stays, and so do the versions.
        </Confirm>
      )}
    </div>
  );
}

function Follow(props: { agent: Agent; among: Playbook[]; onChanged(): void; onClose(): void }) {
  const { agent, among, onChanged, onClose } = props;
  const { api } = useSession();
  const [id, setId] = useState(agent.playbook_id ?? among[0]?.id);
  const chosen = among.find((playbook) => playbook.id === id);
  const names = Object.fromEntries(among.map(({ id, name }) => [id, name]));
  async function save(fields: FormData) {
    const body = { playbook_id: textOf(fields, "playbook") || null };
    await api("PUT /api/v1/agents/{key_hash}/playbook", { params: { key_hash: agent.key_hash }, body });
    onChanged();
    onClose();
  }
  return (
    <Dialog title="Follow a playbook" onClose={onClose}>
      <Form submit="Save" onSubmit={save} onCancel={onClose}>
        <Field
          label="Playbook"
          hint={chosen ? "Its rules replace the agent's." : "It keeps the rules as its own."}
        >
          <select name="playbook" onChange={(event) => setId(event.currentTarget.value)}>
            <Options of={agent.playbook_id ? { ...names, "": "None" } : names} chosen={id} />
          </select>
        </Field>
        {chosen && <RulebookProse policy={chosen.policy} />}
      </Form>
    </Dialog>
  );
}

export function RuleVersions({ agent, mayRule, onChanged }: RulesProps) {
  const { api } = useSession();
  const params = { key_hash: agent.key_hash };
  const restore = (sha256: string) =>
    api("POST /api/v1/agents/{key_hash}/policy/restore", { params, body: { sha256 } }).then(onChanged);
  return (
    <Versions
      current={agent.sha256}
      read={(query, signal) =>
        api("GET /api/v1/agents/{key_hash}/policy/versions", { params, query, signal })
      }
      onRestore={mayRule && !agent.playbook_id ? restore : null}
    />
  );
}
