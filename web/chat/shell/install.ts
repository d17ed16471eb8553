const WORKER = "/chat-worker.js";

interface Policies {
  createPolicy(name: string, rules: { createScriptURL(): string }): { createScriptURL(url: string): string };
}

/** A browser that has no service workers, or refuses one, still has the chat while it is online. */
export function installShell(): void {
  const { trustedTypes } = window as { trustedTypes?: Policies };
  // The site's one policy, which can name no other script.
  const policy = trustedTypes?.createPolicy("service-worker", { createScriptURL: () => WORKER });
  navigator.serviceWorker
    ?.register(policy?.createScriptURL(WORKER) ?? WORKER, { scope: "/chat" })
    .catch(() => {});
}
