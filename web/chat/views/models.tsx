import { useState } from "preact/hooks";
import { Badge, Empty } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { compact, count, perMillion } from "../../ui/format.ts";
import { finderOf } from "../../ui/search.ts";
import type { Settings } from "../history/shapes.ts";
import { type Model, nameOf, useDesk } from "./context.ts";
import { Icon, IconButton } from "./icon.tsx";
import { isKey } from "./keys.ts";

const SHOWN = 40;

export function ModelBar() {
  const { chat, models, set, show } = useDesk();
  const { models: chosen, lane } = chat.settings;
  return (
    <div class="chat-models">
      {chosen.map((id, column) => (
        <button
          key={column}
          type="button"
          class="chat-chip"
          onClick={() => show(<ModelDialog column={column} />)}
        >
          <span class="unseen">{column === 0 ? "Model: " : "Second model: "}</span>
          <span>{nameOf(models, id)}</span>
          <Icon name="down" />
        </button>
      ))}
      {chosen.length === 1 ? (
        <IconButton
          icon="columns"
          label="Compare with a second model"
          onClick={() => show(<ModelDialog column={1} />)}
        />
      ) : (
        <IconButton icon="close" label="Stop comparing" onClick={() => set({ models: chosen.slice(0, 1) })} />
      )}
      <select
        class="chat-chip"
        aria-label="Lane"
        value={lane}
        onChange={(event) => set({ lane: event.currentTarget.value as Settings["lane"] })}
      >
        <option value="public">Public lane</option>
        <option value="attested">Attested lane</option>
        <option disabled>Unlinkable: needs waybill proxy, since your key names you</option>
      </select>
    </div>
  );
}

export function LaneWarning() {
  const { chat, models } = useDesk();
  const { models: chosen, lane } = chat.settings;
  const lacking = models.filter(({ id, lanes }) => chosen.includes(id) && !lanes.includes(lane));
  if (lacking.length === 0) return null;
  return (
    <p class="note warn" role="status">
      No provider serves {lacking.map(({ name }) => name).join(" or ")} on the {lane} lane. A message would be
      refused, and never sent on another.
    </p>
  );
}

function ModelDialog({ column }: { column: number }) {
  const { chat, models, set, hide } = useDesk();
  const [query, setQuery] = useState("");
  const find = finderOf(query);
  const found = models.filter(({ id, name }) => find(`${id} ${name}`) >= 0);
  function choose({ id }: Model) {
    set({ models: chat.settings.models.toSpliced(column, 1, id) });
    hide();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (!isKey(event, "Enter") || !found[0]) return;
    // Otherwise the key would press the button that gets the focus back.
    event.preventDefault();
    choose(found[0]);
  }
  return (
    <Dialog title={column === 0 ? "Choose a model" : "Choose a second model"} onClose={hide}>
      <input
        autocomplete="off"
        type="search"
        aria-label="Search the models"
        placeholder={`Search ${count(models.length)} models`}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {found.length === 0 && <Empty title="No model has that name" />}
      <ul class="chat-list chat-choices">
        {found.slice(0, SHOWN).map((model) => (
          <li key={model.id}>
            <button
              type="button"
              aria-current={model.id === chat.settings.models[column]}
              onClick={() => choose(model)}
            >
              <span>
                {model.name} {model.architecture.input_modalities.includes("image") && <Badge>images</Badge>}{" "}
                {model.lanes.includes("attested") && <Badge tone="good">attested</Badge>}
              </span>
              <small>
                {perMillion(model.pricing.prompt)} in, {perMillion(model.pricing.completion)} out, a million
                tokens · {compact(model.context_length)} context
              </small>
            </button>
          </li>
        ))}
      </ul>
      {found.length > SHOWN && (
        <p class="faint small">And {count(found.length - SHOWN)} more. Search to find them.</p>
      )}
    </Dialog>
  );
}
