import { useState } from "preact/hooks";
import { publicApi } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { SuggestingField } from "../../ui/fields.tsx";
import { ActionButton, Form, textOf } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";

export function Watches() {
  const { api } = useSession();
  const watches = useLoad(async (signal) => (await api("GET /api/v1/model-watches", { signal })).data);
  const [isAdding, setAdding] = useState(false);
  const remove = (model: string) =>
    api("DELETE /api/v1/model-watches/{model}", { params: { model } }).then(watches.reload);
  return (
    <Section
      title="Watched models"
      actions={<ActionButton onClick={() => setAdding(true)}>Watch a model</ActionButton>}
    >
      <Loaded from={watches}>
        {(rows) => (
          <Table
            label="Watched models"
            rows={rows}
            keyOf={({ model }) => model}
            empty={
              <Empty title="No watched models">
                Watch one to be told when it has been down at every provider for five minutes, and when it is
                back.
              </Empty>
            }
            columns={[
              { title: "Model", cell: ({ model }) => model },
              {
                title: "State",
                cell: ({ status }) =>
                  status === "down" ? <Badge tone="bad">Down</Badge> : <Badge tone="good">Up</Badge>,
              },
              { title: "Since", cell: ({ since }) => since && moment(since) },
              {
                title: "Actions",
                kind: "actions",
                cell: ({ model }) => (
                  <ActionButton class="quiet" label={`Stop watching ${model}`} onClick={() => remove(model)}>
                    Stop watching
                  </ActionButton>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      {isAdding && <WatchDialog onSaved={watches.reload} onClose={() => setAdding(false)} />}
    </Section>
  );
}

function WatchDialog({ onSaved, onClose }: { onSaved(): void; onClose(): void }) {
  const { api } = useSession();
  const models = useLoad(async (signal) => (await publicApi("GET /api/v1/models", { signal })).data);
  async function save(fields: FormData) {
    await api("POST /api/v1/model-watches", { body: { model: textOf(fields, "model") } });
    onClose();
    onSaved();
  }
  return (
    <Dialog title="Watch a model" onClose={onClose}>
      <Form submit="Watch" onSubmit={save} onCancel={onClose}>
        <SuggestingField label="Model" name="model" among={models.value?.map(({ id }) => id) ?? []} />
      </Form>
    </Dialog>
  );
}
