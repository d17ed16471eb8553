import { useEffect, useRef, useState } from "preact/hooks";
import { download } from "../../ui/download.ts";
import { Failure, messageOf } from "../../ui/load.tsx";

/** The next part of a file, and how far that brings it. */
export interface Piece {
  content: string | Blob;
  says?: string;
}

type State =
  | { kind: "idle" | "cancelled" }
  | { kind: "reading"; says?: string }
  | { kind: "saved"; name: string }
  | { kind: "failed"; error: unknown };

type Saving = ReturnType<typeof useSaving>;

/** Builds a file from pieces and saves it only if it is whole. Leaving the screen cancels it. */
export function useSaving() {
  const [state, setState] = useState<State>({ kind: "idle" });
  const running = useRef<AbortController | null>(null);
  const cancel = () => running.current?.abort();
  useEffect(() => cancel, []);

  async function start(name: string, piecesOf: (signal: AbortSignal) => AsyncIterable<Piece>) {
    if (running.current) return;
    running.current = new AbortController();
    const { signal } = running.current;
    setState({ kind: "reading" });
    try {
      // Each piece leaves the script's heap as a blob, so no string is longer than a page.
      const blobs: Blob[] = [];
      for await (const { content, says } of piecesOf(signal)) {
        blobs.push(new Blob([content]));
        if (says) setState({ kind: "reading", says });
      }
      signal.throwIfAborted();
      download(name, new Blob(blobs, { type: "application/octet-stream" }));
      setState({ kind: "saved", name });
    } catch (error) {
      setState(signal.aborted ? { kind: "cancelled" } : { kind: "failed", error });
    } finally {
      running.current = null;
    }
  }
  return { state, isBusy: state.kind === "reading", start, cancel };
}

export function SavingNote({ of: { state, cancel } }: { of: Saving }) {
  if (state.kind === "idle") return null;
  if (state.kind === "failed") return <Failure error={`Nothing was saved. ${messageOf(state.error)}`} />;
  if (state.kind !== "reading")
    return (
      <p class={`note ${state.kind === "saved" ? "good" : "plain"}`} role="status">
        {state.kind === "saved" ? `Saved ${state.name}.` : "Cancelled. Nothing was saved."}
      </p>
    );
  return (
    <div class="note info">
      <p role="status">{state.says ? `Reading: ${state.says} so far…` : "Reading…"}</p>
      <button type="button" onClick={cancel}>
        Cancel
      </button>
      <progress aria-label="Building the file" />
    </div>
  );
}
