import { useEffect } from "preact/hooks";

/** Runs when the window gets the focus back, such as after a call from a terminal. */
export function useReturn(reload: () => void): void {
  useEffect(() => {
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, [reload]);
}
