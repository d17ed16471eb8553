import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { chatShell } from "./chat-shell.ts";
import { documents } from "./documents.ts";
import { PAGES } from "./pages.ts";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** The Worker writes /keep's HTML, so the names of its script and of the style sheet cannot change. */
const FIXED_SCRIPTS = ["keep"];

export default defineConfig({
  root: here(".."),
  // A test runner's NODE_ENV must not make another site than a deployment gets.
  define: { "import.meta.env.DEV": "false" },
  // Installed in another project, the site must not take that project's tsconfig.json or PostCSS settings.
  oxc: { jsx: { development: false, runtime: "automatic", importSource: "preact" } },
  css: { postcss: {} },
  logLevel: "warn",
  plugins: [documents(), chatShell(here("../chat/shell/worker.ts"))],
  resolve: { alias: [{ find: /^zod$/, replacement: here("./zod.ts") }] },
  build: {
    cssCodeSplit: false,
    // The policy allows no inline font, and every browser that runs the site preloads modules.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    rolldownOptions: {
      tsconfig: here("../tsconfig.json"),
      checks: { bundlerTimings: false },
      input: Object.fromEntries(
        [...Object.keys(PAGES), ...FIXED_SCRIPTS].map((name) => [name, here(`../${name}/main.tsx`)]),
      ),
      output: {
        entryFileNames: ({ name }) =>
          FIXED_SCRIPTS.includes(name) ? "[name].js" : "assets/[name]-[hash].js",
        assetFileNames: ({ names }) =>
          names[0]?.endsWith(".css") ? "site.css" : "assets/[name]-[hash][extname]",
      },
    },
  },
});
