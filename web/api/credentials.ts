/** A secret that one tab keeps while it is signed in. core/inventory/browser.ts declares each. */
export interface Credential {
  /** Its name in a sign-in link's fragment, as in `/console#key=…`. */
  param: string;
  read(): string | null;
  write(value: string): void;
  forget(): void;
}

export const API_KEY: Credential = {
  param: "key",
  read: () => sessionStorage.getItem("api-key"),
  write: (value) => sessionStorage.setItem("api-key", value),
  forget: () => sessionStorage.removeItem("api-key"),
};

export const ADMIN_TOKEN: Credential = {
  param: "token",
  read: () => sessionStorage.getItem("admin-token"),
  write: (value) => sessionStorage.setItem("admin-token", value),
  forget: () => sessionStorage.removeItem("admin-token"),
};

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/**
 * Takes the secret out of a link that `npm start` printed. A deployment ignores such a link, since a stranger's
 * would sign you in to their account, where they could use the provider keys that you went on to add.
 */
export function takeFromLink({ param }: Credential): string | null {
  // That is a screen's address, where `key` may be a filter.
  if (location.hash.startsWith("#/")) return null;
  const value = new URLSearchParams(location.hash.slice(1)).get(param);
  if (value === null) return null;
  history.replaceState(null, "", location.pathname + location.search);
  return LOOPBACK.includes(location.hostname) ? value : null;
}

/** Takes an invite's code out of its link, so that the browser's history does not keep it. */
export function takeInvite(): string | null {
  const code = /^#invite=(.+)$/.exec(location.hash)?.[1];
  if (code) history.replaceState(null, "", location.pathname + location.search);
  return code ?? null;
}
