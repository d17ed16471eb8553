import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Failure } from "../../ui/load.tsx";
import { PICTURE_TYPES } from "../pictures.ts";
import { Attached, useAttachments } from "./attachments.tsx";
import "./composer.css";
import { focusComposer, useDesk } from "./context.ts";
import { IconButton } from "./icon.tsx";
import { isKey, isSendKey } from "./keys.ts";
import { LaneWarning, ModelBar } from "./models.tsx";
import { PromptsDialog } from "./notes.tsx";

export function Composer() {
  const { chat, caller, writing, show } = useDesk();
  const [text, setText] = useState("");
  const attached = useAttachments();
  const { pictures } = attached;
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const isWriting = writing.length > 0;

  function send(typed: string) {
    if (isWriting || attached.isReading || (!typed.trim() && pictures.length === 0)) return;
    caller.ask(chat, chat.settings.leafId, typed, pictures);
    setText("");
    attached.clear();
  }
  function stopOnEscape(event: KeyboardEvent) {
    if (isKey(event, "Escape")) caller.stop(chat.id);
  }
  function onKeyDown(event: KeyboardEvent) {
    stopOnEscape(event);
    if (!isSendKey(event)) return;
    event.preventDefault();
    send(box.current?.value ?? "");
  }
  function onPaste(event: ClipboardEvent) {
    const from = event.clipboardData;
    // A spreadsheet or a word processor copies a picture of the text along with it.
    if (!from?.files.length || from.types.includes("text/plain")) return;
    event.preventDefault();
    attached.add([...from.files]);
  }
  function insert(prompt: string) {
    setText((text) => (text ? `${text}\n\n${prompt}` : prompt));
    focusComposer();
  }

  useLayoutEffect(() => box.current?.focus(), []);

  return (
    <div class="chat-foot">
      <LaneWarning />
      {attached.error !== undefined && <Failure error={attached.error} />}
      <div class="chat-composer">
        {pictures.length > 0 && <Attached pictures={pictures} onRemove={attached.remove} />}
        <textarea
          ref={box}
          id="chat-message"
          aria-label="Message"
          placeholder="Write a message"
          dir="auto"
          rows={2}
          autocomplete="off"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
        />
        <ModelBar />
        <div class="chat-send">
          <input
            ref={chooser}
            type="file"
            hidden
            multiple
            accept={PICTURE_TYPES.join()}
            onChange={({ currentTarget: input }) => {
              attached.add([...(input.files ?? [])]);
              input.value = "";
            }}
          />
          <IconButton icon="image" label="Attach images" onClick={() => chooser.current?.click()} />
          <IconButton
            icon="book"
            label="Prompt library"
            onClick={() => show(<PromptsDialog onUse={insert} />)}
          />
          <button
            type="button"
            class={isWriting ? undefined : "primary"}
            onClick={() => (isWriting ? caller.stop(chat.id) : send(text))}
            onKeyDown={stopOnEscape}
          >
            {isWriting ? "Stop" : "Send"}
          </button>
        </div>
      </div>
    </div>
  );
}
