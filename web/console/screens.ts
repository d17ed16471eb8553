import type { Screen } from "../ui/app-shell.tsx";
import { Keys } from "./keys/screen.tsx";

/** In the order of the menu. */
export const SCREENS: Screen[] = [
  { path: "keys", title: "Keys", group: "Access", needs: "read_account", View: Keys },
];
