import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { DOLLARS, dollarsOf, dollarsText } from "../../ui/fields.tsx";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import { Loaded, Pager, usePaged } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { SpentOf } from "../keys/budget.tsx";

type Project = ItemOf<"GET /api/v1/projects">;

export function Projects() {
  const { api, may } = useSession();
  const projects = usePaged((cursor, signal) => api("GET /api/v1/projects", { query: { cursor }, signal }));
  const [open, setOpen] = useState<Partial<Project> | null>(null);
  const actions = (project: Project) => (
    <>
      <a
        class="button quiet"
        href={hrefOf(["activity"], { project: project.name })}
        aria-label={`Activity of ${project.name}`}
      >
        Activity
      </a>
      {may("manage_account") && (
        <ActionButton class="quiet" label={`Budget of ${project.name}`} onClick={() => setOpen(project)}>
          Budget
        </ActionButton>
      )}
    </>
  );
  return (
    <>
      <Heading
        title="Projects"
        lead="A call belongs to the project in its X-Waybill-Project header, or to its key's."
      >
        {may("manage_account") && (
          <button type="button" class="primary" onClick={() => setOpen({})}>
            New budget
          </button>
        )}
      </Heading>
      <Loaded from={projects}>
        {(rows) => (
          <Table
            label="Projects"
            rows={rows}
            keyOf={({ name }) => name}
            empty={
              <Empty title="No projects this month">
                One appears here with its first charge, or its budget.
              </Empty>
            }
            columns={[
              { title: "Project", cell: ({ name }) => name },
              { title: "Spent", cell: (project) => <SpentOf of={project} reset="monthly" /> },
              { title: "Actions", kind: "actions", cell: actions },
            ]}
          />
        )}
      </Loaded>
      <Pager of={projects} />
      {open && <BudgetDialog of={open} onSaved={projects.reload} onClose={() => setOpen(null)} />}
    </>
  );
}

function BudgetDialog({ of, onSaved, onClose }: { of: Partial<Project>; onSaved(): void; onClose(): void }) {
  const { api } = useSession();
  async function save(fields: FormData) {
    const params = { name: of.name ?? textOf(fields, "name") };
    await api("PUT /api/v1/projects/{name}/budget", {
      params,
      body: { budget_usd: dollarsOf(fields, "budget_usd") || null },
    });
    onSaved();
    onClose();
  }
  return (
    <Dialog title={of.name ? `The budget of ${of.name}` : "New budget"} onClose={onClose}>
      <Form submit="Save" onSubmit={save} onCancel={onClose}>
        {!of.name && (
          <Field label="Project" hint="Letters, digits, dots, underscores and hyphens.">
            <input name="name" required maxLength={48} spellcheck={false} />
          </Field>
        )}
        <Field label="USD each month" hint="What it has already spent this month counts. Months are in UTC.">
          <input
            name="budget_usd"
            {...DOLLARS}
            required={!of.name}
            placeholder="No budget"
            defaultValue={dollarsText(of.budget_usd)}
          />
        </Field>
      </Form>
    </Dialog>
  );
}
