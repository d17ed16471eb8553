import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { markFocus } from "./focus.ts";
import { Form } from "./form.tsx";

interface DialogProps {
  title: string;
  isWide?: boolean;
  /** Takes away Escape and the close button, while closing would lose something for good. */
  isHeld?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser holds the focus inside it, and gives it back after. */
export function Dialog({ title, isWide, isHeld, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    const keepFocusNear = markFocus();
    element?.showModal();
    return () => {
      element?.close();
      keepFocusNear();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      class={isWide ? "wide" : undefined}
      aria-labelledby={id}
      closedby={isHeld ? "none" : undefined}
      onCancel={onCancel}
    >
      <h2 id={id}>{title}</h2>
      <div class="stack">{children}</div>
      {/* Last, so that the first field gets the focus. */}
      {!isHeld && (
        <button type="button" class="quiet dialog-close" aria-label="Close" onClick={onClose}>
          ×
        </button>
      )}
    </dialog>
  );

  function onCancel(event: Event) {
    // A file input that is dismissed also fires `cancel`, and that one bubbles.
    if (event.target !== dialog.current) return;
    // For a browser that does not know `closedby`.
    if (isHeld) event.preventDefault();
    else onClose();
  }
}

/** Asks before something that cannot be undone. It closes once that is done. */
export function Confirm(props: DialogProps & { action: string; onConfirm(): unknown }) {
  async function confirm() {
    await props.onConfirm();
    props.onClose();
  }
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <Form submit={props.action} isDangerous onSubmit={confirm} onCancel={props.onClose}>
        <p>{props.children}</p>
      </Form>
    </Dialog>
  );
}
