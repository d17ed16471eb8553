import { useState } from "preact/hooks";
import { Empty } from "../../ui/bits.tsx";
import { CopyButton } from "../../ui/code.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { finderOf } from "../../ui/search.ts";
import { newId } from "../history/chat.ts";
import type { ItemOfKind } from "../history/shapes.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { useDesk } from "./context.ts";

// Folders, prompts and saved answers: each is a name and a text.

type Note = ItemOfKind<"folder" | "prompt">;

export const byName = (a: { name: string }, b: { name: string }) => a.name.localeCompare(b.name);
export const newNote = (kind: Note["kind"]): Note => ({ kind, id: newId(), at: 0, name: "", text: "" });

const WORDS = {
  folder: {
    text: "Instructions",
    hint: "Sent as a system prompt in every chat of this folder.",
    remove: "Delete the folder, and keep its chats",
  },
  prompt: { text: "Prompt", hint: undefined, remove: "Delete this prompt" },
};

export function NoteDialog({ note, onClose }: { note: Note; onClose(): void }) {
  const { library } = useDesk();
  const words = WORDS[note.kind];
  const isNew = note.at === 0;
  function save(fields: FormData) {
    const [name, text] = [textOf(fields, "name"), textOf(fields, "text")];
    if (!name) throw new Error("Give it a name.");
    // What another tab has written since this opened is kept, and this goes beside it.
    const hasChanged = !isNew && library.item(note.id)?.at !== note.at;
    library.put(
      hasChanged ? { ...note, id: newId(), name: `${name} (copy)`, text } : { ...note, name, text },
    );
    onClose();
  }
  function remove() {
    library.delete(note.id);
    onClose();
  }
  return (
    <Dialog title={`${isNew ? "New" : "Edit the"} ${note.kind}`} onClose={onClose}>
      <Form submit="Save" onSubmit={save} onCancel={onClose}>
        <Field label="Name">
          <input name="name" required maxLength={100} autocomplete="off" defaultValue={note.name} />
        </Field>
        <Field label={words.text} hint={words.hint}>
          <textarea
            autocomplete="off"
            name="text"
            rows={6}
            required={note.kind === "prompt"}
            defaultValue={note.text}
          />
        </Field>
      </Form>
      <ThisTabOnly />
      {!isNew && (
        <div class="chat-dialog-foot">
          <button type="button" class="quiet" onClick={remove}>
            {words.remove}
          </button>
        </div>
      )}
    </Dialog>
  );
}

function ThisTabOnly() {
  const { state } = useDesk().keeper;
  if (state === "open") return null;
  return <p class="note warn">The history is {state}, so this lasts only until you leave the page.</p>;
}

/** A search box, which is left out while there is nothing to search. */
function useFound<Entry extends { name: string; text: string }>(all: Entry[], label: string) {
  const [query, setQuery] = useState("");
  const find = finderOf(query);
  const found = all.filter(({ name, text }) => find(`${name} ${text}`) >= 0);
  const box = all.length > 0 && (
    <>
      <input
        autocomplete="off"
        type="search"
        aria-label={label}
        placeholder={label}
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      {found.length === 0 && <Empty title="Nothing has those words" />}
    </>
  );
  return { found, box };
}

export function PromptsDialog({ onUse }: { onUse(text: string): void }) {
  const { library, hide } = useDesk();
  const [edited, setEdited] = useState<Note | null>(null);
  const { found, box } = useFound(library.all("prompt").sort(byName), "Search the prompts");
  function use({ text }: Note) {
    hide();
    onUse(text);
  }
  if (edited) return <NoteDialog note={edited} onClose={() => setEdited(null)} />;
  return (
    <Dialog title="Prompt library" onClose={hide}>
      {box || (
        <Empty title="No prompts yet">Keep what you ask often, and put it into a message from here.</Empty>
      )}
      <ul class="chat-list chat-choices">
        {found.map((prompt) => (
          <li key={prompt.id}>
            <button type="button" onClick={() => use(prompt)}>
              <span>{prompt.name}</span>
              <small>{prompt.text}</small>
            </button>
            <button
              type="button"
              class="quiet"
              aria-label={`Edit ${prompt.name}`}
              onClick={() => setEdited(prompt)}
            >
              Edit
            </button>
          </li>
        ))}
      </ul>
      <div class="row">
        <button type="button" onClick={() => setEdited(newNote("prompt"))}>
          New prompt
        </button>
      </div>
    </Dialog>
  );
}

export function AnswersDialog() {
  const { library, open, hide } = useDesk();
  const answers = library.all("answer").sort((a, b) => b.at - a.at);
  const { found, box } = useFound(answers, "Search the answers");
  const chatOf = new Map(
    library.all("chat").flatMap(({ id, replies }) => replies.map((reply) => [reply.id, id])),
  );
  return (
    <Dialog title="Saved answers" isWide onClose={hide}>
      {box || (
        <Empty title="No saved answers yet">
          Choose Save under a reply. It stays even if you delete its chat.
        </Empty>
      )}
      {found.map(({ id, name, text, model, at }) => (
        <article key={id} class="card section" aria-label={name}>
          <div>
            <h3>{name}</h3>
            <small>
              {model} · {moment(at)}
            </small>
          </div>
          <Markdown text={text} />
          <footer class="chat-actions">
            <CopyButton text={text} />
            {chatOf.has(id) && (
              <button type="button" class="quiet" onClick={() => open(chatOf.get(id) ?? "")}>
                Open its chat
              </button>
            )}
            <button type="button" class="quiet" onClick={() => library.delete(id)}>
              Remove
            </button>
          </footer>
        </article>
      ))}
      {answers.length > 0 && <ThisTabOnly />}
    </Dialog>
  );
}
