import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Code } from "../ui/code.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Form } from "../ui/form.tsx";

interface NewSecretProps {
  title: string;
  submit: string;
  /** What the secret is called. */
  label: string;
  make(fields: FormData): Promise<string>;
  onClose(): void;
  children: ComponentChildren;
}

/** A form that ends by showing a key, this once. */
export function NewSecret({ title, submit, label, make, onClose, children }: NewSecretProps) {
  const [secret, setSecret] = useState<string | null>(null);
  return (
    <Dialog key={secret} title={title} onClose={onClose}>
      {secret ? (
        <Form submit="Done" onSubmit={onClose}>
          <Code label={label} text={secret} wraps />
          <p class="note warn">Copy it now. Only its hash is kept, so it cannot be shown again.</p>
        </Form>
      ) : (
        <Form submit={submit} onSubmit={(fields) => make(fields).then(setSecret)} onCancel={onClose}>
          {children}
        </Form>
      )}
    </Dialog>
  );
}
