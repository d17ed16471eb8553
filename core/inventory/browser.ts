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
  {
    kind: "browser",
    name: "indexedDB.waybill-chat",
    holds:
      "The chat's history, only once you turn it on. It never leaves your browser. The number and sizes of its records can be seen without the passphrase.",
    grain: "unrelated",
    retention: [{ kind: "keep", until: "you choose Forget in the chat, or clear the site's data" }],
    fields: {
      lock: {
        type: "object",
        ...field("record", "What turns your passphrase into the key, which is only ever in memory.", {
          review: "A format number, a random salt, a count of rounds and a sealed null.",
        }),
      },
      id: { type: "string", ...field("identifier", "A record's random id.") },
      record: {
        type: "bytes",
        ...field(
          "sealed_content",
          "One chat with its title, images and receipts, or one folder, prompt or saved answer, or the time at which it was deleted.",
          { review: "Sealed with AES-256-GCM, under the key from your passphrase." },
        ),
      },
    },
  },
  {
    kind: "browser",
    name: "caches.chat-shell",
    holds:
      "The chat's page, scripts, style sheet, fonts and icons, so that it can be installed. The browser also keeps the service worker that serves them. No reply of the API is ever in it.",
    grain: "unrelated",
    retention: [
      { kind: "keep", until: "you close the chat after a new deployment, or clear the site's data" },
    ],
    fields: {
      file: {
        type: "bytes",
        ...field("record", "One of the site's own files, under its path.", {
          review: "The list is fixed when the site is built, and is the same for everyone.",
        }),
      },
    },
  },
];
