/**
 * Notes what has the focus now. The function that it gives is for when the focus has gone back there: if that
 * element then leaves the page, as a deleted row's button does, the nearest part that is left takes the focus.
 */
export function markFocus(): () => void {
  const around: HTMLElement[] = [];
  for (let part = document.activeElement; part instanceof HTMLElement; part = part.parentElement)
    around.push(part, ...neighboursOf(part));

  return () => {
    const observer = new MutationObserver(() => {
      if (document.activeElement === around[0]) return;
      observer.disconnect();
      if (document.activeElement !== document.body || around[0]?.isConnected) return;
      lendFocus(around.find((part) => part.isConnected));
    });
    observer.observe(document.body, { childList: true, subtree: true });
  };
}

/** A row's neighbours come before its list, from which Tab would start again at the top. */
function neighboursOf(part: HTMLElement): HTMLElement[] {
  if (!part.matches("tr, li")) return [];
  return [part.nextElementSibling, part.previousElementSibling].filter((row) => row instanceof HTMLElement);
}

function lendFocus(part: HTMLElement | undefined): void {
  if (part && !part.hasAttribute("tabindex")) {
    part.tabIndex = -1;
    part.addEventListener("blur", () => part.removeAttribute("tabindex"), { once: true });
  }
  part?.focus({ preventScroll: true });
}
