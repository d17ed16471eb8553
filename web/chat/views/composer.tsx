import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../../ui/form.tsx";
import { Failure } from "../../ui/load.tsx";
import type { Picture } from "../history/shapes.ts";
import { MAX_PICTURES, PICTURE_TYPES, pictureOf } from "../pictures.ts";
import "./composer.css";
import { focusComposer, useDesk } from "./context.ts";
import { IconButton } from "./icon.tsx";
import { LaneWarning, ModelBar } from "./models.tsx";
import { PromptsDialog } from "./notes.tsx";

/** An Enter that confirms a word in an input method is not one. */
export const isSendKey = (event: KeyboardEvent) =>
  event.key === "Enter" && !event.shiftKey && !event.isComposing;

export function Composer() {
  const { chat, caller, keeper, writing, show } = useDesk();
  const [text, setText] = useState("");
  const [pictures, setPictures] = useState<Picture[]>([]);
  const box = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const isWriting = writing.length > 0;

  const attach = useAction(async (files: File[]) => {
    if (pictures.length + files.length > MAX_PICTURES)
      throw new Error(`A message takes up to ${MAX_PICTURES} images.`);
    for (const file of files) {
      const picture = await pictureOf(file);
      setPictures((pictures) => [...pictures, picture]);
    }
  });
  function takeFiles(event: Event, from: DataTransfer | null) {
    if (!from?.files.length) return;
    event.preventDefault();
    void attach.run([...from.files]);
  }
  function clear() {
    setText("");
    setPictures([]);
    void attach.run([]);
  }
  function send(typed: string) {
    if (isWriting || attach.isBusy || (!typed.trim() && pictures.length === 0)) return;
    caller.ask(chat, chat.settings.leafId, typed.replace(/^\s*\n/, "").trimEnd(), pictures);
    clear();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") caller.stop(chat.id);
    if (!isSendKey(event)) return;
    event.preventDefault();
    send(box.current?.value ?? "");
  }
  function insert(prompt: string) {
    setText((text) => (text ? `${text}\n\n${prompt}` : prompt));
    focusComposer();
  }

  // Locking takes a draft off the screen too.
  const isOpen = keeper.state === "open";
  useLayoutEffect(() => (isOpen ? clear : undefined), [isOpen]);
  useLayoutEffect(() => box.current?.focus(), []);

  return (
    <div class="chat-foot">
      <LaneWarning />
      {attach.error !== undefined && <Failure error={attach.error} />}
      <div class="chat-composer">
        {pictures.length > 0 && (
          <Attached
            pictures={pictures}
            onRemove={(gone) => setPictures(pictures.filter((one) => one !== gone))}
          />
        )}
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
          onPaste={(event) =>
            event.clipboardData?.types.includes("text/plain") || takeFiles(event, event.clipboardData)
          }
          onDrop={(event) => takeFiles(event, event.dataTransfer)}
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
              void attach.run([...(input.files ?? [])]);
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
          >
            {isWriting ? "Stop" : "Send"}
          </button>
        </div>
      </div>
    </div>
  );
}

function Attached({ pictures, onRemove }: { pictures: Picture[]; onRemove(picture: Picture): void }) {
  return (
    <ul class="chat-attached">
      {pictures.map((picture) => (
        <li key={picture.id}>
          <img src={picture.url} alt={picture.name} />
          <IconButton icon="close" label={`Remove ${picture.name}`} onClick={() => onRemove(picture)} />
        </li>
      ))}
    </ul>
  );
}
