import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { ROOT } from "../../cli/project.ts";

const PLATFORM = "export class DurableObject { constructor(ctx, env) { this.ctx = ctx; this.env = env; } }";

/** What the subject takes from a simulation, in place of the real ones. */
const GLOBALS = [
  "Date",
  "Promise",
  "AbortSignal",
  "scheduler",
  "setTimeout",
  "clearTimeout",
  "fetch",
  "console",
];

/**
 * Bundles the subject, with a bug planted in it if one is given as `{file, from, to}`. Gives a function that
 * makes a copy of it, with module state of its own, from a simulation's globals.
 */
export async function loadSubject(bug = null) {
  const plugin = {
    name: "simulation",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^cloudflare:/ }, ({ path }) => ({ path, namespace: "platform" }));
      onLoad({ filter: /./, namespace: "platform" }, () => ({ contents: PLATFORM }));
      onLoad({ filter: /\.ts$/ }, async ({ path }) => {
        if (relative(ROOT, path) !== bug?.file) return null;
        const source = await readFile(path, "utf8");
        if (!source.includes(bug.from))
          throw new Error(`${bug.file} no longer has the line to plant a bug in`);
        return { contents: source.replace(bug.from, bug.to), loader: "ts" };
      });
    },
  };
  const { outputFiles } = await build({
    entryPoints: [join(ROOT, "test/simulation/subject.ts")],
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    plugins: [plugin],
  });
  const run = new Function("module", "require", ...GLOBALS, outputFiles[0].text);
  return (globals) => {
    const module = { exports: {} };
    run(module, createRequire(import.meta.url), ...GLOBALS.map((name) => globals[name]));
    return module.exports;
  };
}
