import { useEffect } from "preact/hooks";

/** Back and Forward can bring a page back whole, with a key in its memory that has since been signed out. */
export function useRestored(onRestored: () => void): void {
  useEffect(() => {
    const onShow = (event: PageTransitionEvent) => event.persisted && onRestored();
    addEventListener("pageshow", onShow);
    return () => removeEventListener("pageshow", onShow);
  }, [onRestored]);
}
