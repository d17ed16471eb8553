import type { ComponentChildren, ComponentType } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

export interface Load<Value> {
  /** Undefined until it has first arrived. It stays during a reload, and after one that fails. */
  value: Value | undefined;
  error: unknown;
  reload(): void;
}

/** Reads something when a component appears, and again when `inputs` change. A late answer is dropped. */
export function useLoad<Value>(
  read: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown[] = [],
): Load<Value> {
  const asked = JSON.stringify(inputs);
  const [state, setState] = useState<{ asked: string; value?: Value; error?: unknown }>({ asked });
  const [round, setRound] = useState(0);
  useEffect(() => {
    const abort = new AbortController();
    read(abort.signal).then(
      (value) => abort.signal.aborted || setState({ asked, value }),
      (error) =>
        abort.signal.aborted || setState((old) => ({ ...(old.asked === asked && old), asked, error })),
    );
    return () => abort.abort();
  }, [asked, round]);
  const { value, error } = state.asked === asked ? state : { value: undefined, error: undefined };
  return { value, error, reload: () => setRound((round) => round + 1) };
}

/** Reloads `ms` after each answer, for as long as `isOn`. */
export function useRefresh(load: Load<unknown>, ms: number, isOn = true): void {
  useEffect(() => {
    const timer = isOn ? setTimeout(load.reload, ms) : undefined;
    return () => clearTimeout(timer);
  }, [load.value, load.error, ms, isOn]);
}

/** As `useRefresh`, while the tab is on show, and at once when it comes back. */
export function useRefreshInView(load: Load<unknown>, ms: number): void {
  useRefresh(load, ms, !document.hidden);
  useEffect(() => {
    document.addEventListener("visibilitychange", load.reload);
    return () => document.removeEventListener("visibilitychange", load.reload);
  }, []);
}

/** Runs when the window gets the focus back, such as after a call from a terminal. */
export function useReturn(reload: () => void): void {
  useEffect(() => {
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, [reload]);
}

export interface Paged<Item> extends Load<Item[]> {
  /** Null on the last page. */
  older: (() => void) | null;
  newer: (() => void) | null;
  page: number;
}

/** One page at a time of a list that is paged by cursor. A change of `inputs` goes back to the first. */
export function usePaged<Item>(
  read: (
    cursor: string | undefined,
    signal: AbortSignal,
  ) => Promise<{ data: Item[]; next_cursor: string | null }>,
  inputs: unknown[] = [],
): Paged<Item> {
  const asked = JSON.stringify(inputs);
  const [trail, setTrail] = useState({ asked, cursors: [] as string[] });
  const cursors = trail.asked === asked ? trail.cursors : [];
  const load = useLoad((signal) => read(cursors.at(-1), signal), [asked, cursors.at(-1)]);
  const next = load.value?.next_cursor;
  return {
    ...load,
    value: load.value?.data,
    older: next ? () => setTrail({ asked, cursors: [...cursors, next] }) : null,
    newer: cursors.length > 0 ? () => setTrail({ asked, cursors: cursors.slice(0, -1) }) : null,
    page: cursors.length + 1,
  };
}

/** It stays mounted while a page loads, and is never `disabled`, so that the keyboard keeps its place. */
export function Pager({ of }: { of: Paged<unknown> }) {
  const wasUsed = useRef(false);
  wasUsed.current ||= of.page > 1;
  if (!of.older && !wasUsed.current) return null;
  return (
    <nav class="row pager" aria-label="Pages">
      <button type="button" aria-disabled={!of.newer} onClick={() => of.newer?.()}>
        Previous
      </button>
      <span class="faint small">Page {of.page}</span>
      <button type="button" aria-disabled={!of.older} onClick={() => of.older?.()}>
        Next
      </button>
    </nav>
  );
}

/** Shows the wait, the failure or the value. */
export function Loaded<Value>({
  from,
  children,
}: {
  from: Load<Value>;
  children(value: Value): ComponentChildren;
}) {
  const isWaiting = from.value === undefined && from.error === undefined;
  return (
    <>
      {from.error !== undefined && <Failure error={from.error} retry={from.reload} />}
      {isWaiting && <Loading />}
      {from.value !== undefined && children(from.value)}
    </>
  );
}

/** A component whose code is fetched when it is first shown. */
export function onDemand<Props extends object>(
  read: () => Promise<ComponentType<Props>>,
): ComponentType<Props> {
  return (props) => <Loaded from={useLoad(read)}>{(View) => <View {...props} />}</Loaded>;
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function Failure({ error, retry }: { error: unknown; retry?(): void }) {
  return (
    <div class="note bad" role="alert">
      <p>{messageOf(error)}</p>
      {retry && (
        <button type="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}
