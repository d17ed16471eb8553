import { useState } from "preact/hooks";
import { IMPACTS, type Impact, PUBLIC_STATUSES } from "../../core/status/incidents.ts";
import { SURFACES, type Surface } from "../../core/status/outcomes.ts";
import type { ItemOf } from "../api/client.ts";
import { useSession } from "../api/session.tsx";
import { IncidentCard } from "../status/incident.tsx";
import { SURFACE_NAMES } from "../status/words.ts";
import { Empty, Section } from "../ui/bits.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Check, Options, optionsOf } from "../ui/fields.tsx";
import { ActionButton, Field, Form, textOf } from "../ui/form.tsx";
import { count } from "../ui/format.ts";
import { Loaded, Pager, usePaged } from "../ui/load.tsx";
import { Heading } from "../ui/page.tsx";

type Incident = ItemOf<"GET /admin/incidents">;

export function Incidents() {
  const { api } = useSession();
  const incidents = usePaged((cursor, signal) => api("GET /admin/incidents", { query: { cursor }, signal }));
  const [open, setOpen] = useState<Incident | "new" | null>(null);
  const card = (incident: Incident) => {
    const { id, status, evidence } = incident;
    const dismiss = () =>
      api("POST /admin/incidents/{id}/dismiss", { params: { id } }).then(incidents.reload);
    return (
      <IncidentCard key={id} of={incident}>
        {evidence && (
          <p class="small">
            The gateway saw {count(evidence.failed)} of {count(evidence.failed + evidence.served)} calls fail.
          </p>
        )}
        <div class="row">
          <ActionButton onClick={() => setOpen(incident)}>
            {incident.updates.length > 0 ? "Update" : "Confirm"}
          </ActionButton>
          {status === "suggested" && <ActionButton onClick={dismiss}>Dismiss</ActionButton>}
        </div>
      </IncidentCard>
    );
  };
  return (
    <>
      <Heading
        title="Incidents"
        lead="What you publish is on the status page for good. A suggestion is yours alone until you confirm it."
      >
        <a class="button" href="/status">
          Status page
        </a>
        <button type="button" class="primary" onClick={() => setOpen("new")}>
          New incident
        </button>
      </Heading>
      <Loaded from={incidents}>
        {(rows) =>
          rows.length > 0 ? (
            <Section title="Newest first">{rows.map(card)}</Section>
          ) : (
            <Empty title="No incidents">The gateway suggests one when a surface's calls begin to fail.</Empty>
          )
        }
      </Loaded>
      <Pager of={incidents} />
      {open && (
        <Publish
          of={open === "new" ? undefined : open}
          onSaved={incidents.reload}
          onClose={() => setOpen(null)}
        />
      )}
    </>
  );
}

function Publish({ of, onSaved, onClose }: { of?: Incident; onSaved(): void; onClose(): void }) {
  const { api } = useSession();
  async function publish(fields: FormData) {
    const body = {
      title: textOf(fields, "title"),
      message: textOf(fields, "message"),
      status: textOf(fields, "status") as (typeof PUBLIC_STATUSES)[number],
      impact: textOf(fields, "impact") as Impact,
      surfaces: fields.getAll("surfaces") as Surface[],
    };
    await (of
      ? api("POST /admin/incidents/{id}/updates", { params: { id: of.id }, body })
      : api("POST /admin/incidents", { body }));
    onSaved();
    onClose();
  }
  return (
    <Dialog title={of ? "Update the incident" : "New incident"} onClose={onClose}>
      <Form submit="Publish" onSubmit={publish} onCancel={onClose}>
        <Field label="Title">
          <input name="title" required maxLength={140} defaultValue={of?.title} />
        </Field>
        <Field label="Message">
          <textarea name="message" required maxLength={2000} rows={4} />
        </Field>
        <div class="fields">
          <Field label="Status">
            <select name="status">
              <Options of={optionsOf(PUBLIC_STATUSES)} chosen={of?.status} />
            </select>
          </Field>
          <Field label="Impact">
            <select name="impact">
              <Options of={optionsOf(IMPACTS)} chosen={of?.impact ?? "minor"} />
            </select>
          </Field>
        </div>
        <fieldset>
          <legend>Surfaces. With none ticked, it is all of them.</legend>
          {SURFACES.map((surface) => (
            <Check key={surface} name="surfaces" value={surface} isOn={of?.surfaces.includes(surface)}>
              {SURFACE_NAMES[surface]}
            </Check>
          ))}
        </fieldset>
      </Form>
    </Dialog>
  );
}
