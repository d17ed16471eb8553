import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Picture } from "../history/shapes.ts";
import { MAX_PICTURES, pictureOf } from "../pictures.ts";
import { IconButton } from "./icon.tsx";

/** The images of the message that is being written. */
export function useAttachments() {
  const [pictures, setPictures] = useState<Picture[]>([]);
  const [error, setError] = useState<unknown>();
  const [reading, setReading] = useState(0);
  const queue = useRef(Promise.resolve());

  function add(files: File[]) {
    if (pictures.length + reading + files.length > MAX_PICTURES)
      return setError(`A message takes up to ${MAX_PICTURES} images.`);
    setError(undefined);
    setReading((count) => count + files.length);
    // One at a time, to keep their order and to hold one bitmap in memory.
    for (const file of files)
      queue.current = queue.current
        .then(() => pictureOf(file))
        .then((picture) => setPictures((pictures) => [...pictures, picture]), setError)
        .then(() => setReading((count) => count - 1));
  }
  function clear() {
    setPictures([]);
    setError(undefined);
  }
  useDrop(add);
  const remove = (gone: Picture) => setPictures((pictures) => pictures.filter((one) => one !== gone));
  return { pictures, error, isReading: reading > 0, add, remove, clear };
}

/** Takes files anywhere on the page, since a browser opens one that misses, and may leave the page for it. */
function useDrop(onFiles: (files: File[]) => void): void {
  useLayoutEffect(() => {
    function onDrag(event: DragEvent) {
      const { dataTransfer, type } = event;
      // A dialog may have a file field of its own.
      if (!dataTransfer?.types.includes("Files") || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      if (type === "drop") onFiles([...dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "drop"] as const) addEventListener(type, onDrag, listening);
    return () => listening.abort();
  });
}

export function Attached({ pictures, onRemove }: { pictures: Picture[]; onRemove(picture: Picture): void }) {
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
