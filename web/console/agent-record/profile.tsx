import { useState } from "preact/hooks";
import type { RuleKind } from "../../../core/agent-record/profile.ts";
import type { Standing } from "../../../core/agent-record/proofs.ts";
import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { RULES_IN_WORDS } from "../../profile/words.ts";
import { Empty, Facts, Section } from "../../ui/bits.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { Check, listOf } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { moment, plural } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { ClaimFields, claimsIn } from "./claims.tsx";

type Published = DataOf<"GET /api/v1/agents/{key_hash}/profile">;

interface Props {
  keyHash: string;
  standing: Standing;
}

export function Profile({ keyHash, standing }: Props) {
  const { api, may } = useSession();
  const params = { key_hash: keyHash };
  const profile = useLoad((signal) => api("GET /api/v1/agents/{key_hash}/profile", { params, signal }));
  const [open, setOpen] = useState<"editor" | "withdrawal" | null>(null);
  const published = profile.value?.data;
  const close = () => setOpen(null);
  const withdraw = () => api("DELETE /api/v1/agents/{key_hash}/profile", { params }).then(profile.reload);
  const actions = may("manage_team") && published !== undefined && (
    <>
      <button type="button" onClick={() => setOpen("editor")}>
        {published ? "Edit the profile" : "Publish a profile"}
      </button>
      {published && (
        <button type="button" onClick={() => setOpen("withdrawal")}>
          Withdraw
        </button>
      )}
    </>
  );
  return (
    <Section title="Public profile" actions={actions}>
      <Loaded from={profile}>
        {({ data }) =>
          data ? (
            <Facts of={{ Name: data.name, Page: <a href={data.url}>{data.url}</a> }} />
          ) : (
            <Empty title="Not published">
              A profile shows what you choose, and never the key or the account.
            </Empty>
          )
        }
      </Loaded>
      {open === "editor" && (
        <Editor
          keyHash={keyHash}
          standing={standing}
          was={published ?? null}
          onSaved={profile.reload}
          onClose={close}
        />
      )}
      {open === "withdrawal" && (
        <Confirm title="Withdraw the profile?" action="Withdraw" onConfirm={withdraw} onClose={close}>
          Its address stops working for good. A certificate that someone has copied stays valid until it
          expires.
        </Confirm>
      )}
    </Section>
  );
}

function Editor({
  keyHash,
  standing,
  was,
  onSaved,
  onClose,
}: Props & { was: Published; onSaved(): void; onClose(): void }) {
  const { api } = useSession();
  const params = { key_hash: keyHash };
  const records = useLoad((signal) =>
    api("GET /api/v1/agents/{key_hash}/track-records", { params, query: { limit: 100 }, signal }),
  );
  async function save(fields: FormData) {
    const body = {
      name: textOf(fields, "name"),
      description: textOf(fields, "description") || null,
      homepage: textOf(fields, "homepage") || null,
      tags: listOf(fields, "tags")?.map((tag) => tag.toLowerCase()) ?? [],
      show_rules: fields.getAll("show_rules") as RuleKind[],
      at_least: claimsIn(fields),
      track_record_id: textOf(fields, "track_record_id") || null,
    };
    await api("PUT /api/v1/agents/{key_hash}/profile", { params, body });
    onSaved();
    onClose();
  }
  return (
    <Dialog title="Public profile" isWide onClose={onClose}>
      <Loaded from={records}>
        {({ data }) => (
          <Form submit="Publish" onSubmit={save} onCancel={onClose}>
            <Field label="Name">
              <input name="name" required maxLength={80} defaultValue={was?.name} />
            </Field>
            <Field label="Description">
              <input name="description" maxLength={500} defaultValue={was?.description ?? ""} />
            </Field>
            <div class="fields">
              <Field label="Homepage">
                <input name="homepage" type="url" placeholder="https://" defaultValue={was?.homepage ?? ""} />
              </Field>
              <Field label="Tags" hint="With commas between them">
                <input name="tags" defaultValue={was?.tags.join(", ")} />
              </Field>
            </div>
            <fieldset>
              <legend>Say that it has these, for as long as it does</legend>
              {(Object.keys(RULES_IN_WORDS) as RuleKind[]).map((kind) => (
                <Check key={kind} name="show_rules" value={kind} isOn={was?.show_rules.includes(kind)}>
                  {RULES_IN_WORDS[kind]}
                </Check>
              ))}
            </fieldset>
            <fieldset>
              <legend>Certify these for seven days</legend>
              <ClaimFields standing={standing} given={was?.at_least} />
            </fieldset>
            <Field label="Track record" hint="It shows what the agent was charged.">
              <select name="track_record_id">
                <option value="">None</option>
                {data.map(({ id, claims }) => (
                  <option key={id} value={id} selected={id === was?.track_record_id}>
                    {plural(claims.receipts, "receipt")}, to {moment(claims.to)}
                  </option>
                ))}
              </select>
            </Field>
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
