import { field, type Store } from "./declarations.ts";

type BrowserStore = Store & { kind: "browser" };

function credential(name: string, holds: string): BrowserStore {
  return {
    kind: "browser",
    name,
    holds,
    grain: "unrelated",
    retention: [{ kind: "keep", until: "you sign out or close the tab" }],
    fields: { value: { type: "string", ...field("credential", "As you typed it.") } },
  };
}

/** What our pages keep in a browser, by storage API and key, such as `sessionStorage.key`. */
export const BROWSER_STORES: BrowserStore[] = [
  credential(
    "sessionStorage.api-key",
    "The API key with which one tab is signed in to the console and the chat.",
  ),
  credential(
    "sessionStorage.admin-token",
    "The token with which one tab is signed in to the operator's pages.",
  ),
];
