import type { Plugin, Rolldown } from "vite";
import { PAGE_HEADERS } from "../../core/site/headers.ts";
import { PAGES, type PageFile } from "./pages.ts";

/** Cloudflare serves assets without running the Worker, and takes their headers from this file. */
const HEADERS_FILE = [
  "/*",
  ...Object.entries(PAGE_HEADERS).map(([name, value]) => `  ${name}: ${value}`),
  "/assets/*",
  "  cache-control: public, max-age=31536000, immutable",
  "",
].join("\n");

/** Writes each page's HTML, which differs from the others' only in its head. */
export function documents(): Plugin {
  return {
    name: "documents",
    generateBundle(_options, bundle) {
      for (const chunk of Object.values(bundle)) {
        const page = chunk.type === "chunk" && chunk.isEntry && PAGES[chunk.name];
        if (page) this.emitFile({ type: "asset", fileName: page.file, source: html(page, chunk) });
      }
      this.emitFile({ type: "asset", fileName: "_headers", source: HEADERS_FILE });
    },
  };
}

function html(
  { title, description, head = [] }: PageFile,
  { fileName, imports }: Rolldown.OutputChunk,
): string {
  const preloads = imports.map((file) => `<link rel="modulepreload" href="/${file}">`);
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<meta name="description" content="${description}">
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/site.css">
<script type="module" src="/${fileName}"></script>
${[...preloads, ...head].join("\n")}
</head>
<body>
<div id="app"></div>
<noscript><p>This page needs JavaScript. <a href="/keep">What is kept</a> and <a href="/openapi.json">the API</a> do not.</p></noscript>
</body>
</html>
`;
}
