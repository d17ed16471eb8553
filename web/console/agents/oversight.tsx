import { useState } from "preact/hooks";
import { allows } from "../../../core/keys/permissions.ts";
import type { BodyOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { numberOf } from "../../ui/fields.tsx";
import { ActionButton, Field, Form } from "../../ui/form.tsx";
import { plural } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { hasExpired, type Key, useKeyNames } from "../keys/key.ts";
import { ROLE_NAMES } from "../teams/team.ts";
import type { Agent } from "./agent.ts";

/** Who answers an agent's requests, and when its silence is told. */
export function Oversight(props: { agent: Agent; keys: Key[]; mayRule: boolean; onChanged(): void }) {
  const { agent, keys, mayRule, onChanged } = props;
  const { approvers, quiet_after_hours: hours } = agent;
  const { api } = useSession();
  const nameOf = useKeyNames();
  const [open, setOpen] = useState<"approvers" | "quiet" | null>(null);
  const close = () => setOpen(null);
  if (!agent.policy) return <Empty title="No rulebook">Approvers and the quiet alert need one.</Empty>;

  async function save(body: BodyOf<"PATCH /api/v1/agents/{key_hash}">) {
    await api("PATCH /api/v1/agents/{key_hash}", { params: { key_hash: agent.key_hash }, body });
    onChanged();
    close();
  }
  function saveApprovers(fields: FormData) {
    const chosen = fields.getAll("approvers").map(String);
    return save({ approvers: chosen.length > 0 ? chosen : null });
  }
  const change = (what: typeof open, label: string) =>
    mayRule && (
      <ActionButton label={label} onClick={() => setOpen(what)}>
        Change
      </ActionButton>
    );

  return (
    <div class="columns">
      <Section title="Approvers" actions={change("approvers", "Change the approvers")}>
        <p class={approvers?.length === 0 ? "note warn" : "card small agents-text"}>
          {approvers === null && "Whoever can change its rules can answer its requests."}
          {approvers?.length === 0 &&
            "Its chosen approvers have all gone, so nobody can answer its requests."}
          {approvers?.[0] && `Only these can answer its requests: ${approvers.map(nameOf).join(", ")}.`}
        </p>
      </Section>
      <Section title="Quiet alert" actions={change("quiet", "Change the quiet alert")}>
        <p class="card small">
          {hours === null
            ? "No notice is sent when it falls quiet."
            : `A notice is sent once it has asked for nothing for ${plural(hours, "hour")}.`}
        </p>
      </Section>
      {open === "approvers" && (
        <Dialog title="Approvers" onClose={close}>
          <Candidates agent={agent} keys={keys} onSubmit={saveApprovers} onCancel={close} />
        </Dialog>
      )}
      {open === "quiet" && (
        <Dialog title="Quiet alert" onClose={close}>
          <Form
            submit="Save"
            onSubmit={(fields) => save({ quiet_after_hours: numberOf(fields, "hours") })}
            onCancel={close}
          >
            <Field label="Hours of silence" hint="Up to 720. Empty for no alert.">
              <input name="hours" type="number" min={1} max={720} defaultValue={`${hours ?? ""}`} />
            </Field>
          </Form>
        </Dialog>
      )}
    </div>
  );
}

function Candidates(props: {
  agent: Agent;
  keys: Key[];
  onSubmit(fields: FormData): unknown;
  onCancel(): void;
}) {
  const { agent, keys, ...form } = props;
  const { team_id: team, approvers } = agent;
  const { api } = useSession();
  const load = useLoad(async (signal) => {
    const [{ data: agents }, members] = await Promise.all([
      api("GET /api/v1/agents", { signal }),
      team ? api("GET /api/v1/teams/{team}/members", { params: { team }, signal }) : null,
    ]);
    const leashed = new Set(agents.map(({ key_hash }) => key_hash));
    const fit = keys
      .filter((key) => allows(key, "read_team") && (key.team_id === null || key.team_id === team))
      .filter((key) => !leashed.has(key.hash) && !key.replaced_by && !key.disabled && !hasExpired(key));
    return new Map([
      // Those whom this reader cannot see must outlast a save.
      ...(approvers ?? []).map((id) => [id, `${id.slice(0, 12)}…`] as const),
      ...(members?.data ?? []).map(({ id, name, role }) => [id, `${name} (${ROLE_NAMES[role]})`] as const),
      ...fit.map(({ hash, name, label }) => [hash, `${name} (${label})`] as const),
    ]);
  });
  return (
    <Loaded from={load}>
      {(names) => (
        <Form submit="Save" {...form}>
          <p>Choose up to 20 members and keys. With none chosen, whoever can change its rules can answer.</p>
          <fieldset aria-label="Approvers">
            {[...names].map(([id, name]) => (
              <label key={id} class="check agents-text">
                <input type="checkbox" name="approvers" value={id} defaultChecked={approvers?.includes(id)} />
                {name}
              </label>
            ))}
          </fieldset>
        </Form>
      )}
    </Loaded>
  );
}
