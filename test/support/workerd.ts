import { join } from "node:path";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { afterAll, beforeAll } from "vitest";
import { ROOT, readWranglerFile } from "../../cli/project.ts";

/** Runs a small Worker of test/support in workerd, under the gateway's flags. Gives a function that trades JSON with it. */
export function useWorker(file) {
  let workerd: Miniflare;
  beforeAll(async () => {
    const entryPoints = [join(ROOT, "test/support", file)];
    const { outputFiles } = await build({
      entryPoints,
      bundle: true,
      format: "esm",
      write: false,
      external: ["node:*"],
    });
    const wrangler = readWranglerFile();
    workerd = new Miniflare({
      modules: [{ type: "ESModule", path: "index.js", contents: outputFiles[0].text }],
      compatibilityDate: wrangler.compatibility_date,
      compatibilityFlags: wrangler.compatibility_flags,
      host: "127.0.0.1",
      port: 0,
      cf: false,
    });
  });
  afterAll(() => workerd.dispose());
  return async (json) =>
    (await workerd.dispatchFetch("http://localhost/", { method: "POST", body: JSON.stringify(json) })).json();
}
