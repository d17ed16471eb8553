import { useRef } from "preact/hooks";
import { formatUsd, parseUsd } from "../../../core/money/pico.ts";
import { Facts } from "../../ui/bits.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { exactUsd } from "../../ui/format.ts";
import { chargedFor, reservedFor, titleOf } from "../history/chat.ts";
import type { Settings } from "../history/shapes.ts";
import { useDesk } from "./context.ts";

export function SettingsDialog() {
  const { chat, library, set, show, hide } = useDesk();
  const before = useRef(chat.settings).current;
  const folders = library.all("folder");
  function save(fields: FormData) {
    const typed: Partial<Settings> = {
      system: textOf(fields, "system"),
      title: textOf(fields, "title"),
      folderId: textOf(fields, "folder") || null,
    };
    // Only what was changed here, since another tab may have changed the rest.
    set(
      Object.fromEntries(
        Object.entries(typed).filter(([name, now]) => now !== before[name as keyof Settings]),
      ),
    );
    hide();
  }
  return (
    <Dialog title="Chat settings" onClose={hide}>
      <Form submit="Save" onSubmit={save} onCancel={hide}>
        <Field
          label="System prompt"
          hint="Sent with every message, after the instructions of the chat's folder."
        >
          <textarea autocomplete="off" name="system" rows={5} defaultValue={before.system} />
        </Field>
        <div class="fields">
          <Field label="Title">
            <input name="title" autocomplete="off" defaultValue={before.title} placeholder={titleOf(chat)} />
          </Field>
          <Field label="Folder">
            <select name="folder">
              <option value="">None</option>
              {folders.map(({ id, name }) => (
                <option
                  key={id}
                  value={id}
                  ref={(option) => void option?.toggleAttribute("selected", id === before.folderId)}
                >
                  {name}
                </option>
              ))}
            </select>
          </Field>
        </div>
      </Form>
      {chat.turns.length > 0 && (
        <div class="chat-dialog-foot">
          <button type="button" class="quiet" onClick={() => show(<DeleteDialog />)}>
            Delete this chat
          </button>
        </div>
      )}
    </Dialog>
  );
}

function DeleteDialog() {
  const { chat, library, caller, hide } = useDesk();
  function remove() {
    caller.stop(chat.id);
    library.delete(chat.id);
  }
  return (
    <Confirm title="Delete this chat?" action="Delete" onConfirm={remove} onClose={hide}>
      Every branch of it goes. Answers that you saved stay, and so do its charges and receipts.
    </Confirm>
  );
}

export function CapDialog() {
  const { chat, set, hide } = useDesk();
  const { capPico } = chat.settings;
  const reservedPico = reservedFor(chat.calls);
  function save(fields: FormData) {
    const typed = textOf(fields, "cap");
    const pico = parseUsd(typed.replace(/^\$\s*/, "").replace(/^\./, "0."));
    if (typed && (pico === null || pico < 0n))
      throw new Error("Write the cap in dollars, with a point and no commas, such as 0.50.");
    set({ capPico: pico === null ? null : String(pico) });
    hide();
  }
  return (
    <Dialog title="Spending cap" onClose={hide}>
      <Facts
        of={{
          "Spent in this chat": exactUsd(chargedFor(chat.calls)),
          "Set aside": reservedPico > 0n && `${exactUsd(reservedPico)}, for calls with no receipt yet`,
        }}
      />
      <Form submit="Save" onSubmit={save} onCancel={hide}>
        <Field
          label="Cap, in USD"
          hint="For the whole chat: every branch, retry and stopped reply. A reply is kept short enough to fit. Leave it empty for no cap."
        >
          <input
            name="cap"
            inputMode="decimal"
            autocomplete="off"
            defaultValue={capPico ? formatUsd(BigInt(capPico)) : ""}
          />
        </Field>
      </Form>
    </Dialog>
  );
}
