import { Empty } from "../ui/bits.tsx";
import { compact, perMillion } from "../ui/format.ts";
import { Table } from "../ui/table.tsx";
import { Health, Lanes } from "./badges.tsx";
import { canChat, type Model } from "./filter.ts";

interface ListProps {
  models: Model[];
  chosen: Model[];
  isFull: boolean;
  toggle(model: Model): void;
  open(model: Model): void;
}

export function ModelList({ models, chosen, isFull, toggle, open }: ListProps) {
  const name = (model: Model) => (
    <div class="models-name">
      <input
        type="checkbox"
        aria-label={`Compare ${model.name}`}
        checked={chosen.includes(model)}
        disabled={isFull && !chosen.includes(model)}
        onChange={() => toggle(model)}
      />
      <div>
        <button type="button" onClick={() => open(model)}>
          {model.name}
        </button>
        {model.name !== model.id && <small>{model.id}</small>}
      </div>
    </div>
  );
  const clear = (
    <a class="button" href="#/">
      Clear the filters
    </a>
  );
  return (
    <Table
      label="Models"
      rows={models}
      keyOf={({ id }) => id}
      empty={<Empty title="No model matches" action={clear} />}
      columns={[
        { title: "Model", cell: name },
        { title: "Context", kind: "number", cell: (model) => compact(model.context_length) },
        { title: "Input", kind: "number", cell: ({ pricing }) => perMillion(pricing.prompt) },
        {
          title: "Output",
          kind: "number",
          cell: (model) => canChat(model) && perMillion(model.pricing.completion),
        },
        { title: "Lanes", cell: ({ lanes }) => <Lanes lanes={lanes} /> },
        { title: "Health", cell: ({ providers }) => <Health of={providers} /> },
      ]}
    />
  );
}
