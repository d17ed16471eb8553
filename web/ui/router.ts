import { useEffect, useLayoutEffect, useState } from "preact/hooks";

// A screen's address is in the fragment, as in /console#/activity/gen-1?model=x, so no server ever sees it.

interface Place {
  /** Decoded, such as ["activity", "gen-1"]. */
  path: string[];
  query: URLSearchParams;
}

export function hrefOf(path: string[], query: Record<string, string | undefined> = {}): string {
  const search = new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  return `#/${path.map(encodeURIComponent).join("/")}${search.size ? `?${search}` : ""}`;
}

/** `replace` is for a filter, which should not fill the history. */
export function go(href: string, { replace = false } = {}): void {
  if (replace) location.replace(href);
  else location.assign(href);
  // The browser's own event comes later, by when a field that shows the address may have been typed in again.
  announce();
}

const announce = () => void dispatchEvent(new HashChangeEvent("hashchange"));

let heldHash: string | null = null;
const shownHash = () => heldHash ?? location.hash;
let waiting: (() => void) | null = null;

/** Acts now, or once the screen is no longer held. Only the last to wait is run, as only the last address is followed. */
export function whenNotHeld(act: () => void): void {
  if (heldHash === null) act();
  else waiting = act;
}

/** Keeps the screen on show while leaving it would lose something for good. The address is followed afterwards. */
export function useHeldPlace(isHeld: boolean): void {
  useLayoutEffect(() => {
    if (!isHeld) return;
    const askFirst = (event: Event) => event.preventDefault();
    // Back between two screens changes only the fragment, and a browser does not ask before that.
    heldHash = location.hash;
    addEventListener("beforeunload", askFirst);
    return () => {
      removeEventListener("beforeunload", askFirst);
      heldHash = null;
      announce();
      waiting?.();
      waiting = null;
    };
  }, [isHeld]);
}

function placeOf(hash: string): Place {
  const [, path = "", query] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  // Unlike decodeURIComponent, this does not throw on a stray percent sign.
  const decode = (part: string) => new URLSearchParams(`p=${part}`).get("p") ?? "";
  return { path: path.split("/").filter(Boolean).map(decode), query: new URLSearchParams(query) };
}

export function usePlace(): Place {
  const [hash, setHash] = useState(shownHash);
  useEffect(() => {
    const update = () => setHash(shownHash());
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return placeOf(hash);
}
