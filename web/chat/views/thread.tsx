import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CopyButton } from "../../ui/code.tsx";
import { Field, Form } from "../../ui/form.tsx";
import { byId, latestUnder, pathTo } from "../history/chat.ts";
import type { Turn } from "../history/shapes.ts";
import { focusComposer, useDesk } from "./context.ts";
import { IconButton } from "./icon.tsx";
import { isKey, isSendKey } from "./keys.ts";
import { ReplyView } from "./reply.tsx";
import { SettingsDialog } from "./settings.tsx";
import "./thread.css";

/** A reader who is this near the end is following it. */
const NEAR_END_PX = 48;

export function Thread() {
  const { chat, writing } = useDesk();
  const path = pathTo(chat, chat.settings.leafId);
  const siblings = Map.groupBy(
    chat.turns.toSorted((a, b) => a.at - b.at),
    ({ parentId }) => parentId,
  );
  const isWide = path.some(({ replyIds }) => replyIds.length > 1);

  const pane = useRef<HTMLElement>(null);
  const isFollowing = useRef(true);
  const lastTop = useRef(0);
  useLayoutEffect(() => {
    isFollowing.current = true;
  }, [chat.turns.length]);
  const follow = () => void (isFollowing.current && pane.current?.scrollTo(0, pane.current.scrollHeight));
  useLayoutEffect(follow, [chat.replies, chat.calls, writing.length]);
  useLayoutEffect(() => {
    // The pane shrinks when the composer grows, or a phone's keyboard opens.
    const observer = new ResizeObserver(follow);
    if (pane.current) observer.observe(pane.current);
    return () => observer.disconnect();
  }, []);
  function onScroll({ scrollHeight, scrollTop, clientHeight }: HTMLElement) {
    const isNearEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
    if (isNearEnd || scrollTop < lastTop.current) isFollowing.current = isNearEnd;
    lastTop.current = scrollTop;
  }

  return (
    <section
      ref={pane}
      class="chat-thread"
      aria-label="Messages"
      onScroll={(event) => onScroll(event.currentTarget)}
    >
      <div class={isWide ? "chat-column chat-wide" : "chat-column"}>
        {path.length === 0 && <Welcome />}
        <Instructions />
        {/* By depth, so that the branch buttons keep the focus when the branch changes. */}
        {path.map((turn, depth) => (
          <TurnView
            key={depth}
            turn={turn}
            siblings={siblings.get(turn.parentId) ?? []}
            isLast={turn === path.at(-1)}
          />
        ))}
      </div>
      <p class="unseen" role="status">
        {writing.length > 0 ? "Writing a reply" : path.length > 0 && "The reply has ended"}
      </p>
    </section>
  );
}

function Welcome() {
  const { keeper } = useDesk();
  return (
    <div class="chat-welcome">
      <img src="/icon.svg" alt="" width="44" height="44" />
      <h2>Ask anything. Keep the receipt.</h2>
      <p class="faint">
        Each reply shows what it cost, with a signed receipt that this browser checks. The gateway keeps none
        of the words
        {keeper.state === "open"
          ? "; your history is here, encrypted."
          : ", and nor does this page unless you ask."}
      </p>
    </div>
  );
}

function Instructions() {
  const { chat, library, show } = useDesk();
  const folder = library.get("folder", chat.settings.folderId);
  const system = [folder?.text, chat.settings.system].filter(Boolean).join(" ");
  const parts = [folder && `In ${folder.name}`, system && `System prompt: ${system}`].filter(Boolean);
  if (parts.length === 0 && chat.turns.length > 0) return null;
  return (
    <button type="button" class="quiet chat-instructions" onClick={() => show(<SettingsDialog />)}>
      <span>{parts.join(" · ") || "Add a system prompt"}</span>
    </button>
  );
}

function TurnView({ turn, siblings, isLast }: { turn: Turn; siblings: Turn[]; isLast: boolean }) {
  const { chat, caller, writing } = useDesk();
  const [editedId, setEditedId] = useState<string | null>(null);
  const pictures = byId(chat.pictures, turn.pictureIds);
  function endEdit() {
    setEditedId(null);
    focusComposer();
  }
  function send(text: string) {
    if (!text.trim() && pictures.length === 0) throw new Error("The message is empty.");
    caller.stop(chat.id);
    caller.ask(chat, turn.parentId, text, pictures);
    endEdit();
  }
  return (
    <div class="chat-turn">
      {editedId === turn.id ? (
        <Editor text={turn.text} onSend={send} onCancel={endEdit} />
      ) : (
        <article class="chat-question" aria-label="You">
          <div class="chat-bubble">
            {pictures.map(({ id, url, name }) => (
              <img key={id} src={url} alt={name} />
            ))}
            {turn.text && <p dir="auto">{turn.text}</p>}
          </div>
          <footer class="chat-actions">
            <Branches turn={turn} siblings={siblings} />
            <CopyButton text={turn.text} />
            <button
              type="button"
              class="quiet"
              disabled={writing.length > 0}
              onClick={() => setEditedId(turn.id)}
            >
              Edit
            </button>
          </footer>
        </article>
      )}
      <div class="chat-replies">
        {byId(chat.replies, turn.replyIds).map((reply) => (
          <ReplyView key={reply.id} turn={turn} reply={reply} isLast={isLast} />
        ))}
      </div>
    </div>
  );
}

function Editor({ text, onSend, onCancel }: { text: string; onSend(text: string): void; onCancel(): void }) {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.setSelectionRange(text.length, text.length);
  }, []);
  function onKeyDown(event: KeyboardEvent) {
    if (isKey(event, "Escape")) onCancel();
    if (!isSendKey(event)) return;
    event.preventDefault();
    box.current?.form?.requestSubmit();
  }
  return (
    <Form
      submit="Send as a new branch"
      onSubmit={(fields) => onSend(String(fields.get("text")))}
      onCancel={onCancel}
    >
      <Field label="Edit your message">
        <textarea
          autocomplete="off"
          ref={box}
          name="text"
          rows={4}
          defaultValue={text}
          onKeyDown={onKeyDown}
        />
      </Field>
    </Form>
  );
}

function Branches({ turn, siblings }: { turn: Turn; siblings: Turn[] }) {
  const { chat, set } = useDesk();
  if (siblings.length < 2) return null;
  const place = siblings.indexOf(turn);
  const step = (other?: Turn) => ({
    isOff: !other,
    onClick: () => other && set({ leafId: latestUnder(chat, other.id) }),
  });
  return (
    <span class="chat-branches">
      <IconButton icon="left" label="Previous branch" {...step(siblings[place - 1])} />
      {place + 1} of {siblings.length}
      <IconButton icon="right" label="Next branch" {...step(siblings[place + 1])} />
    </span>
  );
}
