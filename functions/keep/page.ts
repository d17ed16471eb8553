import { html } from "hono/html";
import { type Inventory, PER_CALL } from "../../core/inventory/inventory.ts";
import type { Published } from "./published.ts";

// The `html` tag escapes every value. web/keep fills the empty elements that have an id, and hides those
// marked `data-item` and `data-group` that do not match the search.

type Fields = Inventory["stores"][number]["columns"];

const STORE_KINDS = {
  postgres: "Postgres",
  durable_object: "Durable Objects",
  redis: "Redis",
  memory: "The Worker's memory",
  browser: "Your browser",
};

const words = (code: string) => code.replaceAll("_", " ");
const list = (sentences: string[]) =>
  html`<ul>${sentences.map((sentence) => html`<li>${sentence}</li>`)}</ul>`;

export function keepPage({ inventory, sha256 }: Published) {
  const { commit, modified, summary, cannot_promise, retention, stores, readers, logs, classes } = inventory;
  const perCall = summary.filter((line) => line.includes(PER_CALL));
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>What Waybill keeps</title>
  <link rel="icon" href="/icon.svg">
  <link rel="stylesheet" href="/site.css">
  <script type="module" src="/keep.js"></script>
</head>
<body class="served"><div id="masthead"></div><main class="page keep" tabindex="-1">
  <header class="heading"><div>
    <h1>What Waybill keeps</h1>
    <p class="faint">This page is made from the declarations in the running code. The same declarations drive the deletion.</p>
  </div></header>
  <div class="columns">
    <section class="card section"><h2>In short</h2>${list(summary.filter((line) => !perCall.includes(line)))}
      <details><summary class="small">${perCall.length} stores have a row for each call</summary>${list(perCall)}</details>
    </section>
    <section class="card section"><h2>What we cannot promise</h2>${list(cannot_promise)}</section>
  </div>

  <section class="card section"><h2>This version, and its proof</h2><div class="columns">
    <dl class="facts">
      <div><dt>SHA-256 of <a href="/keep/inventory.json">inventory.json</a></dt><dd><code id="sha256">${sha256}</code> (<a href="/tlog/lookup/${sha256}">its entry in the log</a>)</dd></div>
      <div><dt>Built from commit</dt><dd><code>${commit ?? "unknown"}</code>${modified ? ", with changes that were not committed" : ""}</dd></div>
      ${Object.entries(retention).map(([name, value]) => html`<div><dt><code>${name}</code></dt><dd>${value}</dd></div>`)}
    </dl>
    <div id="proof"><p class="faint small">With JavaScript, your browser checks the log's proof of this hash.</p></div>
  </div></section>

  <div id="search"></div>

  ${Object.entries(STORE_KINDS).map(([kind, title]) => {
    const own = stores.filter((store) => store.kind === kind);
    return html`<section class="section" data-group><h2>${title}</h2>
      ${own.length === 0 ? html`<p>Nothing is kept here.</p>` : ""}
      ${own.map((store) => fieldTable(store, store.retention.map(({ says }) => says).join(" "), store.columns))}
    </section>`;
  })}

  <section class="section" data-group><h2>Logs</h2>${logs.map((event) => fieldTable(event, event.retention, event.fields))}</section>

  <section class="section" data-group><h2>What each route reads</h2>
    <p>A route is handed only what is listed here, and the API key or token that it is called with.</p>
    <div class="table"><table>
      <thead><tr><th>Route</th><th>Reads</th><th>Use</th><th>Kept</th></tr></thead>
      <tbody>${readers.map(
        (reader) =>
          html`<tr data-item><th scope="row"><code>${reader.route}</code></th><td>${reader.reads}: ${reader.class}</td><td>${reader.use}</td><td>${reader.kept}</td></tr>`,
      )}</tbody>
    </table></div>
  </section>

  <section class="card section"><h2>The classes</h2>
    <dl class="facts">${Object.entries(classes).map(([name, meaning]) => html`<div><dt>${words(name)}</dt><dd>${meaning}</dd></div>`)}</dl>
  </section>
</main><div id="footer"></div></body>
</html>`;
}

function fieldTable({ name, holds }: { name: string; holds: string }, retention: string, fields: Fields) {
  return html`<section class="section" data-group id="${name}">
    <div><h3><code>${name}</code></h3><p class="small">${holds} <strong>${retention}</strong></p></div>
    <div class="table"><table>
      <thead><tr><th>Field</th><th>Class</th><th>Holds</th></tr></thead>
      <tbody>${fields.map(
        (field) => html`<tr data-item>
          <th scope="row"><code>${field.name}</code></th>
          <td>${words(field.class)} <small>${words(field.grain)}</small></td>
          <td>${field.holds} ${field.review ? html`<small>Review: ${field.review}</small>` : ""}</td>
        </tr>`,
      )}</tbody>
    </table></div>
  </section>`;
}
