import { useState } from "preact/hooks";
import { CopyButton } from "../../ui/code.tsx";
import { Failure } from "../../ui/load.tsx";
import { excerpt } from "../history/chat.ts";
import type { Reply, Turn } from "../history/shapes.ts";
import { Markdown } from "../markdown/markdown.tsx";
import { focusComposer, nameOf, useDesk } from "./context.ts";
import { ReceiptMark } from "./receipt.tsx";

const ENDINGS = new Map([
  [null, "Not finished. The page was closed, or another tab is writing it."],
  ["stopped", "You stopped it."],
  ["length", "It reached its length limit."],
  ["content_filter", "The provider's filter ended it."],
]);

export function ReplyView({ turn, reply, isLast }: { turn: Turn; reply: Reply; isLast: boolean }) {
  const { chat, caller, models, writing } = useDesk();
  const isWriting = writing.includes(reply.id);
  const name = nameOf(models, reply.model);
  const again = (label: string, act: () => void) => (
    <button
      type="button"
      class="quiet"
      disabled={writing.length > 0}
      onClick={() => {
        act();
        focusComposer();
      }}
    >
      {label}
    </button>
  );
  return (
    <article class="chat-reply" aria-label={`Reply from ${name}`} aria-busy={isWriting}>
      <p class="label">{name}</p>
      {reply.reasoning && <Reasoning text={reply.reasoning} isGrowing={isWriting && !reply.text} />}
      {reply.text && <Markdown text={reply.text} isGrowing={isWriting} />}
      {isWriting ? <span class="chat-pulse" /> : <Ending reply={reply} />}
      {!isWriting && (
        <footer class="chat-actions">
          <ReceiptMark replyId={reply.id} />
          <div class="chat-actions">
            {reply.text && <CopyButton text={reply.text} />}
            {reply.text && <SaveButton turn={turn} reply={reply} />}
            {again("Retry", () => caller.retry(chat, turn, reply))}
            {isLast &&
              reply.text &&
              reply.ending !== "stop" &&
              again("Continue", () => caller.carryOn(chat, turn, reply))}
          </div>
        </footer>
      )}
    </article>
  );
}

function Reasoning({ text, isGrowing }: { text: string; isGrowing: boolean }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="chat-reasoning" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{isGrowing ? "Reasoning…" : "Reasoning"}</summary>
      {isOpen && <Markdown text={text} isGrowing={isGrowing} />}
    </details>
  );
}

function Ending({ reply: { ending, note, text } }: { reply: Reply }) {
  if (ending === "error") return <Failure error={note ?? "The provider reported an error."} />;
  const words = note ?? ENDINGS.get(ending) ?? (!text && "The model sent no text.");
  return words ? <p class="chat-ending">{words}</p> : null;
}

function SaveButton({ turn, reply: { id, text, model } }: { turn: Turn; reply: Reply }) {
  const { library } = useDesk();
  const isSaved = library.get("answer", id)?.text === text;
  const save = () =>
    library.put({ kind: "answer", id, at: 0, name: excerpt(turn.text) || "An image", text, model });
  return (
    <button
      type="button"
      class="quiet"
      aria-pressed={isSaved}
      onClick={() => (isSaved ? library.delete(id) : save())}
    >
      {isSaved ? "Saved" : "Save"}
    </button>
  );
}
