import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty } from "../../ui/bits.tsx";
import { count, moment, plural, usd } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";
import { RowActions } from "../../ui/table.tsx";
import { ROLE_NAMES, type Team, useTeams } from "../teams/team.ts";
import { SCOPES } from "./authority.tsx";
import { Budget } from "./budget.tsx";
import { CreateKey, DeleteKey, DisableOwnKey, EditKey, RotateKey } from "./dialogs.tsx";
import { allKeys, hasExpired, type Key, mayManage } from "./key.ts";
import { SearchedTable } from "./searched-table.tsx";
import "./keys.css";

type Opened = { Dialog: typeof EditKey; key: Key };

export function Keys() {
  const { api, may } = useSession();
  const keys = useLoad((signal) => allKeys(api, signal));
  const teams = useTeams().value ?? [];
  const [isCreating, setCreating] = useState(false);
  const [opened, open] = useState<Opened | null>(null);
  return (
    <>
      <Heading
        title="Keys"
        lead="Give each app its own key and budget. A change holds from the very next call."
      >
        {may("manage_keys") && (
          <button type="button" class="primary" onClick={() => setCreating(true)}>
            New key
          </button>
        )}
      </Heading>
      <Loaded from={keys}>
        {(all) => <KeyList all={all} teams={teams} open={open} onChanged={keys.reload} />}
      </Loaded>
      {isCreating && <CreateKey teams={teams} onChanged={keys.reload} onClose={() => setCreating(false)} />}
      {opened && <opened.Dialog of={opened.key} onChanged={keys.reload} onClose={() => open(null)} />}
    </>
  );
}

interface Controls {
  open(opened: Opened): void;
  onChanged(): void;
}

function KeyList({ all, teams, ...controls }: Controls & { all: Key[]; teams: Team[] }) {
  return (
    <SearchedTable
      label="Keys"
      rows={all.toSorted((a, b) => b.created_at.localeCompare(a.created_at))}
      keyOf={({ hash }) => hash}
      empty={<Empty title={all.length > 0 ? "No key matches" : "No keys yet"} />}
      columns={[
        { title: "Key", cell: (key) => <Name of={key} /> },
        { title: "Scope", cell: (key) => <Authority of={key} teams={teams} /> },
        { title: "Spent", cell: (key) => <Budget of={key} /> },
        { title: "Limits", cell: (key) => <Limits of={key} /> },
        { title: "Actions", kind: "actions", cell: (key) => <Actions of={key} {...controls} /> },
      ]}
    />
  );
}

function Name({ of: key }: { of: Key }) {
  const { key: own } = useSession();
  return (
    <>
      <a href={hrefOf(["key-settings"], { key: key.hash })} title="Aliases, guardrails and tracing">
        {key.name}
      </a>{" "}
      {key.hash === own?.hash && <Badge tone="info">Signed in</Badge>}{" "}
      {key.disabled && <Badge tone="warn">Disabled</Badge>}{" "}
      {key.replaced_by && <Badge tone="warn">Replaced</Badge>}{" "}
      {hasExpired(key) && <Badge tone="bad">Expired</Badge>}
      <small>
        <code>{key.label}</code>
      </small>
    </>
  );
}

function Authority({ of: { scope, role, team_id }, teams }: { of: Key; teams: Team[] }) {
  return (
    <>
      {role ? ROLE_NAMES[role] : SCOPES[scope]}
      <small>{teams.find(({ id }) => id === team_id)?.name}</small>
    </>
  );
}

function Limits({ of: key }: { of: Key }) {
  const { rpm, tpm, allowed_models: models, expires_at } = key;
  const limits = [
    rpm && `${plural(rpm, "request")} a minute`,
    tpm && `${plural(tpm, "token")} a minute`,
    models && (models.length > 2 ? `${count(models.length)} models` : models.join(", ")),
    key.allowed_ips && `From ${plural(key.allowed_ips.length, "address range")}`,
    key.project && `Project ${key.project}`,
    key.topup && `Tops up by ${usd(key.topup.add_usd)}`,
    expires_at && `Until ${moment(expires_at)}`,
  ].filter(Boolean);
  if (limits.length === 0) return <span class="faint">None</span>;
  return (
    <div class="keys-limits">
      {limits.map((limit) => (
        <small key={limit}>{limit}</small>
      ))}
    </div>
  );
}

function Actions({ of: key, open, onChanged }: Controls & { of: Key }) {
  const session = useSession();
  const { api, key: own } = session;
  const { hash, disabled } = key;
  const name = key.replaced_by ? `the old ${key.name}` : key.name;
  async function toggle() {
    if (hash === own?.hash) return open({ Dialog: DisableOwnKey, key });
    await api("PATCH /api/v1/keys/{hash}", { params: { hash }, body: { disabled: !disabled } });
    onChanged();
  }
  return (
    <>
      <a class="button quiet" href={hrefOf(["activity"], { key: hash })} aria-label={`Activity of ${name}`}>
        Activity
      </a>
      <a class="button quiet" href={hrefOf(["agents", hash])} aria-label={`Rulebook of ${name}`}>
        Rulebook
      </a>
      {mayManage(session, key) && (
        <RowActions
          name={name}
          of={{
            Edit: !key.replaced_by && (() => open({ Dialog: EditKey, key })),
            Rotate: !key.replaced_by && (() => open({ Dialog: RotateKey, key })),
            [disabled ? "Enable" : "Disable"]: toggle,
            Delete: () => open({ Dialog: DeleteKey, key }),
          }}
        />
      )}
    </>
  );
}
