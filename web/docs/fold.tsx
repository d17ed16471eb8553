import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

interface FoldProps {
  summary: ComponentChildren;
  id?: string;
  class?: string;
  startsOpen?: boolean;
  children: ComponentChildren;
}

/** Draws its children only while it is open: the whole reference is thousands of fields. */
export function Fold({ summary, startsOpen = false, children, ...attributes }: FoldProps) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details {...attributes} open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children}
    </details>
  );
}
