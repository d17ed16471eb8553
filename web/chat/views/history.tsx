import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { today } from "../../ui/days.ts";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { download } from "../../ui/download.ts";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import { plural } from "../../ui/format.ts";
import { useDesk } from "./context.ts";
import { Icon } from "./icon.tsx";

const LEAST_PASSPHRASE = 10;

const STATES = {
  off: { title: "History is off", says: "Chats last until you leave this page." },
  locked: { title: "History is locked", says: "New chats are not saved until you unlock it." },
  open: { title: "History is on", says: "Encrypted, in this browser alone." },
};

export function HistoryPanel() {
  const { keeper, show } = useDesk();
  const { state } = keeper;
  if (state === "unknown") return null;
  async function exportFile() {
    download(`waybill-chats-${today()}.json`, await keeper.exportFile());
  }
  const opener = (label: string, dialog: VNode) => (
    <button key={label} type="button" class="quiet" onClick={() => show(dialog)}>
      {label}
    </button>
  );
  return (
    <section class="chat-history" aria-label="Keeping history">
      <strong>
        <Icon name="lock" /> {STATES[state].title}
      </strong>
      <small>{STATES[state].says}</small>
      <div class="chat-actions">
        {state === "off" && opener("Turn on history", <CreateDialog />)}
        {state === "locked" && opener("Unlock", <UnlockDialog />)}
        {state === "open" && (
          <>
            <ActionButton class="quiet" onClick={() => keeper.lock()}>
              Lock
            </ActionButton>
            <ActionButton class="quiet" onClick={exportFile}>
              Export
            </ActionButton>
            {opener("Import", <ImportDialog />)}
          </>
        )}
        {state !== "off" && opener("Forget", <ForgetDialog />)}
      </div>
    </section>
  );
}

function CreateDialog() {
  const { keeper, hide } = useDesk();
  async function create(fields: FormData) {
    const passphrase = textOf(fields, "passphrase");
    if (passphrase.length < LEAST_PASSPHRASE) throw new Error(`Use at least ${LEAST_PASSPHRASE} characters.`);
    if (passphrase !== textOf(fields, "again")) throw new Error("The two passphrases differ.");
    await keeper.create(passphrase);
    hide();
  }
  return (
    <Dialog title="Turn on history" onClose={hide}>
      <p class="faint small">
        Your chats, with those in this tab, will be kept in this browser, encrypted under a passphrase. The
        gateway never gets it, so nobody can reset it: if you lose it, they are gone.
      </p>
      <Form submit="Turn on" onSubmit={create} onCancel={hide}>
        <Field
          label="Passphrase"
          hint={`At least ${LEAST_PASSPHRASE} characters. Several unrelated words are best.`}
        >
          <input name="passphrase" type="password" required autocomplete="new-password" />
        </Field>
        <Field label="The same again">
          <input name="again" type="password" required autocomplete="new-password" />
        </Field>
      </Form>
    </Dialog>
  );
}

function UnlockDialog() {
  const { keeper, hide } = useDesk();
  const unlock = (fields: FormData) => keeper.unlock(textOf(fields, "passphrase")).then(hide);
  return (
    <Dialog title="Unlock the history" onClose={hide}>
      <Form submit="Unlock" onSubmit={unlock} onCancel={hide}>
        <Field label="Passphrase" hint="Chats that are in this tab will be added to it.">
          <input name="passphrase" type="password" required autocomplete="current-password" />
        </Field>
      </Form>
    </Dialog>
  );
}

function ImportDialog() {
  const { keeper, hide } = useDesk();
  const [chats, setChats] = useState<number | null>(null);
  async function read(fields: FormData) {
    setChats(null);
    setChats(await keeper.importFile(fields.get("file") as File, textOf(fields, "passphrase")));
  }
  return (
    <Dialog title="Import a history" onClose={hide}>
      <Form submit="Import" onSubmit={read}>
        <Field label="Exported file" hint="It is merged with what is here, and no chat is replaced.">
          <input name="file" type="file" required />
        </Field>
        <Field label="Its passphrase" hint="That of the history which it was exported from.">
          <input name="passphrase" type="password" required autocomplete="off" />
        </Field>
      </Form>
      {chats !== null && (
        <p class="note good" role="status">
          Merged {plural(chats, "chat")} into the history.
        </p>
      )}
    </Dialog>
  );
}

function ForgetDialog() {
  const { keeper, hide } = useDesk();
  return (
    <Confirm
      title="Forget the history?"
      action="Forget everything"
      onConfirm={() => keeper.forget()}
      onClose={hide}
    >
      Every chat, folder, prompt and saved answer is deleted from this browser, and the history is turned off.
      Only a file that you exported can bring them back.
    </Confirm>
  );
}
