import type { Screen } from "../ui/app-shell.tsx";

/** In the order of the menu. */
export const SCREENS: Screen[] = [];
