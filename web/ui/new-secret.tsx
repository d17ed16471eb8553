import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Code } from "./code.tsx";
import { Dialog } from "./dialog.tsx";
import { Form } from "./form.tsx";
import { useHeldPlace } from "./router.ts";

interface NewSecretProps {
  title: string;
  submit: string;
  /** What the secret is called. */
  label: string;
  warning?: string;
  make(fields: FormData): Promise<string>;
  onClose(): void;
  children: ComponentChildren;
}

/** A form that ends by showing a key, this once. From when it is sent, only Done or a refusal lets it close. */
export function NewSecret({ title, submit, label, warning, make, onClose, children }: NewSecretProps) {
  const [secret, setSecret] = useState<string | null>(null);
  const [isHeld, setHeld] = useState(false);
  useHeldPlace(isHeld);

  async function send(fields: FormData) {
    setHeld(true);
    try {
      setSecret(await make(fields));
    } catch (error) {
      setHeld(false);
      throw error;
    }
  }
  // It opens afresh with the secret, so that Copy gets the focus.
  return (
    <Dialog key={secret} title={title} isHeld={isHeld} onClose={onClose}>
      {secret ? (
        <Form submit="Done" onSubmit={onClose}>
          <p class="note warn">
            {warning ?? "Copy it now. Waybill keeps only its hash, and cannot show it again."}
          </p>
          <Code label={label} text={secret} wraps />
        </Form>
      ) : (
        <Form submit={submit} onSubmit={send} onCancel={isHeld ? undefined : onClose}>
          {children}
        </Form>
      )}
    </Dialog>
  );
}
