import { useEffect, useState } from "preact/hooks";

const SHOWN_MS = 2000;

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [outcome, setOutcome] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("The browser refused");
    }
  }
  return (
    <button type="button" class="quiet" aria-live="polite" onClick={copy}>
      {outcome ?? label}
    </button>
  );
}

/** Text to be copied whole: a command, a program, a secret. `wraps` is for one with no lines of its own. */
export function Code({ label, text, wraps }: { label: string; text: string; wraps?: boolean }) {
  return (
    <figure class="code">
      <figcaption>
        <span class="label">{label}</span>
        <CopyButton text={text} />
      </figcaption>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <pre tabIndex={0} class={wraps ? "wraps" : undefined}>
        <code>{text}</code>
      </pre>
    </figure>
  );
}
