import type { ComponentChildren } from "preact";
import { Dialog } from "../ui/dialog.tsx";
import { Table } from "../ui/table.tsx";
import { Health, Lanes } from "./badges.tsx";
import { factsOf } from "./facts.ts";
import type { Model } from "./filter.ts";

function columnOf(model: Model): Record<string, ComponentChildren> {
  return {
    ...factsOf(model),
    Providers: model.providers.map(({ id }) => id).join(", "),
    Lanes: <Lanes lanes={model.lanes} />,
    Health: <Health of={model.providers} />,
  };
}

export function Comparison({ models, onClose }: { models: Model[]; onClose(): void }) {
  const columns = models.map((model) => ({ title: model.id, facts: columnOf(model) }));
  const names = Object.keys(columns[0]?.facts ?? {}).filter((name) =>
    columns.some(({ facts }) => facts[name]),
  );
  return (
    <Dialog title="Side by side" isWide onClose={onClose}>
      <div class="models-comparison">
        <Table
          label="Comparison"
          rows={names}
          keyOf={(name) => name}
          columns={[
            { title: "Model", cell: (name) => name },
            ...columns.map(({ title, facts }) => ({ title, cell: (name: string) => facts[name] ?? "–" })),
          ]}
        />
      </div>
    </Dialog>
  );
}
