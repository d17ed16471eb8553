import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Facts } from "../../ui/bits.tsx";
import { Code } from "../../ui/code.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { useKeyNames } from "../keys/key.ts";
import { defaultsInWords } from "./saved-form.tsx";

export function History({ name, onChanged, onClose }: { name: string; onChanged(): void; onClose(): void }) {
  const { api, may } = useSession();
  const nameOfKey = useKeyNames();
  const load = useLoad((signal) => api("GET /api/v1/presets/{name}/versions", { params: { name }, signal }));
  const [doomed, setDoomed] = useState<number | null>(null);

  async function rollBack(version: number) {
    await api("POST /api/v1/presets/{name}/rollback", { params: { name }, body: { version } });
    load.reload();
    onChanged();
  }

  if (doomed !== null) {
    const params = { name, version: doomed };
    return (
      <Confirm
        title={`Delete version ${doomed}?`}
        action="Delete version"
        onConfirm={() =>
          api("DELETE /api/v1/presets/{name}/versions/{version}", { params }).then(load.reload)
        }
        onClose={() => setDoomed(null)}
      >
        Every call that names <strong>{`@preset/${name}@${doomed}`}</strong> will fail.
      </Confirm>
    );
  }
  return (
    <Dialog title={`Versions of @preset/${name}`} isWide onClose={onClose}>
      <Loaded from={load}>
        {({ data }) =>
          data.map(({ version, model, config, restored_from, created_at, created_by }, at) => (
            <article key={version} class="card stack" aria-label={`Version ${version}`}>
              <div class="row">
                <code>{model}</code>
                {at === 0 && <Badge tone="good">Latest</Badge>}
                {at > 0 && may("manage_account") && (
                  <>
                    <ActionButton label={`Roll back to version ${version}`} onClick={() => rollBack(version)}>
                      Roll back
                    </ActionButton>
                    <ActionButton
                      class="quiet"
                      label={`Delete version ${version}`}
                      onClick={() => setDoomed(version)}
                    >
                      Delete
                    </ActionButton>
                  </>
                )}
              </div>
              <Facts
                of={{
                  Saved: `${moment(created_at)}, by ${nameOfKey(created_by)}`,
                  "A copy of": restored_from && `Version ${restored_from}`,
                  Models: config.models.join(", then "),
                  Defaults: defaultsInWords(config),
                }}
              />
              {config.system && <Code label="System prompt" text={config.system} wraps />}
            </article>
          ))
        }
      </Loaded>
    </Dialog>
  );
}
