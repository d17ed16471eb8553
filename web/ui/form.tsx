import { type ComponentChildren, cloneElement, type VNode } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { Failure } from "./load.tsx";

/** Runs something that a user asked for, never twice at once, and keeps its failure for `Failure` to show. */
export function useAction<Args extends unknown[]>(act: (...args: Args) => unknown) {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  const isRunning = useRef(false);
  async function run(...args: Args): Promise<void> {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    try {
      await act(...args);
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error });
    } finally {
      isRunning.current = false;
    }
  }
  return { ...state, run };
}

/** A button that waits for its work, and shows beside itself why that failed. */
export function ActionButton(props: {
  class?: string;
  label?: string;
  onClick(): unknown;
  children: ComponentChildren;
}) {
  const { isBusy, error, run } = useAction(props.onClick);
  return (
    <>
      <button
        type="button"
        class={props.class}
        aria-label={props.label}
        aria-busy={isBusy}
        onClick={() => run()}
      >
        {props.children}
      </button>
      {error !== undefined && <Failure error={error} />}
    </>
  );
}

interface FormProps {
  /** The words on its button. */
  submit: string;
  isDangerous?: boolean;
  /** What this throws is shown, and the fields keep what was typed. */
  onSubmit(fields: FormData): unknown;
  onCancel?(): void;
  children?: ComponentChildren;
}

export function Form({ submit, isDangerous, onSubmit, onCancel, children }: FormProps) {
  const { isBusy, error, run } = useAction(onSubmit);
  return (
    <form
      class="form"
      // Otherwise a browser writes what is typed, a prompt or a secret, to the files from which it restores a session.
      autocomplete="off"
      onSubmit={(event) => {
        event.preventDefault();
        run(new FormData(event.currentTarget));
      }}
    >
      {children}
      {error !== undefined && <Failure error={error} />}
      <div class="row">
        <button type="submit" class={isDangerous ? "danger" : "primary"} aria-busy={isBusy}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

/** Labels its one child: an input, select or textarea. */
export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ComponentChildren;
  children: VNode;
}) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function textOf(fields: FormData, name: string): string {
  return String(fields.get(name) ?? "").trim();
}
