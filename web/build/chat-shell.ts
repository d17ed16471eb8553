import type { Plugin, Rolldown } from "vite";
import { sha256Hex } from "../../core/sha256.ts";

const WORKER_FILE = "chat-worker.js";
const UNHASHED = ["/chat", "/chat.webmanifest", "/icon.svg", "/icon-192.png", "/icon-512.png"];

/** Builds the chat's service worker, and writes into it the list of all that it may cache. */
export function chatShell(source: string): Plugin {
  return {
    name: "chat-shell",
    buildStart() {
      this.emitFile({ type: "chunk", id: source, fileName: WORKER_FILE });
    },
    generateBundle: {
      // After the pages and the style sheet have been written.
      order: "post",
      handler(_options, bundle) {
        const worker = bundle[WORKER_FILE];
        if (worker?.type !== "chunk") throw new Error("The chat's service worker was not built.");
        const looks = Object.keys(bundle).filter((file) => /\.(css|woff2)$/.test(file));
        const shell = [...UNHASHED, ...[...scriptsOf(bundle), ...looks].map((file) => `/${file}`)];
        // A browser installs a worker again only if its bytes have changed.
        const stamp = digestOf([bundle["chat.html"], bundle["site.css"]]);
        worker.code = `// ${stamp}\nconst SHELL = ${JSON.stringify(shell)};\n${worker.code}`;
      },
    },
  };
}

/** The chat's script, and all that it imports at once or later. */
function scriptsOf(bundle: Rolldown.OutputBundle): Set<string> {
  const entry = Object.values(bundle).find(
    (file) => file.type === "chunk" && file.isEntry && file.name === "chat",
  );
  const scripts = new Set(entry ? [entry.fileName] : []);
  for (const name of scripts) {
    const file = bundle[name];
    if (file?.type === "chunk")
      for (const next of [...file.imports, ...file.dynamicImports]) scripts.add(next);
  }
  return scripts;
}

function digestOf(files: (Rolldown.OutputBundle[string] | undefined)[]): string {
  const sources = files.map((file) => file?.type === "asset" && file.source);
  return sha256Hex(JSON.stringify(sources));
}
