import { useEffect, useRef, useState } from "preact/hooks";

/** Opens and closes an editor in the place of the rules whose hash is `sha256`. */
export function useEditing(sha256: string | null) {
  const [opened, setOpened] = useState<{ sha256: string | null } | null>(null);
  const opener = useRef<HTMLButtonElement>(null);
  const wasUsed = useRef(false);
  // What was pressed has just left the page.
  useEffect(() => {
    if (opened) document.querySelector<HTMLElement>("main form :is(input, select)")?.focus();
    else if (wasUsed.current) opener.current?.focus();
    wasUsed.current ||= opened !== null;
  }, [opened]);
  return {
    isOn: opened !== null,
    end: () => setOpened(null),
    button: (
      <button ref={opener} type="button" class="primary" onClick={() => setOpened({ sha256 })}>
        Edit
      </button>
    ),
    warning: opened && opened.sha256 !== sha256 && (
      <p class="note warn" role="alert">
        These rules have changed since you began. Saving puts your draft in their place.
      </p>
    ),
  };
}
