import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { ActionButton, Field, textOf } from "../../ui/form.tsx";
import { plural } from "../../ui/format.ts";
import { Loaded } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import { useKeyNames } from "../keys/key.ts";
import { type Playbook, useLive } from "./agent.ts";
import { useEditing } from "./editing.tsx";
import type { Policy } from "./rulebook/draft.ts";
import { RulebookEditor } from "./rulebook/editor.tsx";
import { RulebookProse } from "./rulebook/prose.tsx";
import { Versions } from "./versions.tsx";

export function PlaybookPage({ id }: { id: string }) {
  const { api } = useSession();
  const load = useLive(
    async (signal) => (await api("GET /api/v1/playbooks/{id}", { params: { id }, signal })).data,
  );
  return (
    <>
      {!load.value && <Heading title="Playbook" />}
      <Loaded from={load}>{(playbook) => <Shown playbook={playbook} onChanged={load.reload} />}</Loaded>
    </>
  );
}

function Shown({ playbook, onChanged }: { playbook: Playbook; onChanged(): void }) {
  const { api, may, key: own } = useSession();
  const { id, name, policy, sha256, version, followers, team_id } = playbook;
  const params = { id };
  const editing = useEditing(sha256);
  const [isDeleting, setDeleting] = useState(false);
  const mayEdit = may("manage_team") && (!own?.team_id || own.team_id === team_id);
  const lead = `Version ${version}, with ${plural(followers.length, "follower")}.`;

  async function save(policy: Policy, fields: FormData) {
    await api("PATCH /api/v1/playbooks/{id}", { params, body: { name: textOf(fields, "name"), policy } });
    onChanged();
    editing.end();
  }
  const restore = (sha256: string) =>
    api("POST /api/v1/playbooks/{id}/restore", { params, body: { sha256 } }).then(onChanged);
  const remove = () =>
    api("DELETE /api/v1/playbooks/{id}", { params, query: { detach: "true" } }).then(() =>
      go(hrefOf(["playbooks"])),
    );

  if (editing.isOn)
    return (
      <>
        <Heading title={name} lead={`${lead} A change holds for each from its next call.`} />
        {editing.warning}
        <RulebookEditor policy={policy} submit="Save playbook" onSave={save} onCancel={editing.end}>
          <Field label="Name">
            <input name="name" required maxLength={100} defaultValue={name} />
          </Field>
        </RulebookEditor>
      </>
    );
  return (
    <>
      <Heading title={name} lead={lead}>
        {mayEdit && editing.button}
        {mayEdit && <ActionButton onClick={() => setDeleting(true)}>Delete</ActionButton>}
      </Heading>
      <div class="rulebook-editor">
        <Section title="Rules">
          <div class="card">
            <RulebookProse policy={policy} />
          </div>
        </Section>
        <Followers hashes={followers} />
      </div>
      <Versions
        current={sha256}
        read={(query, signal) => api("GET /api/v1/playbooks/{id}/versions", { params, query, signal })}
        onRestore={mayEdit ? restore : null}
      />
      {isDeleting && (
        <Confirm
          title="Delete this playbook?"
          action="Delete playbook"
          onConfirm={remove}
          onClose={() => setDeleting(false)}
        >
          <strong>{name}</strong> goes for good. Any agent that follows it keeps the rules as its own.
        </Confirm>
      )}
    </>
  );
}

function Followers({ hashes }: { hashes: string[] }) {
  const nameOf = useKeyNames();
  return (
    <Section title="Followers">
      {hashes.length === 0 ? (
        <Empty title="None yet">Choose “Follow a playbook” on an agent's page.</Empty>
      ) : (
        <ul class="card agents-followers" aria-label="Followers">
          {hashes.map((hash) => (
            <li key={hash}>
              <a href={hrefOf(["agents", hash])}>{nameOf(hash)}</a>
            </li>
          ))}
        </ul>
      )}
    </Section>
  );
}
