import { html } from "hono/html";
import type { Inventory } from "../../core/inventory/inventory.ts";
import type { Published } from "./published.ts";

// The `html` tag escapes every value. web/public/keep.js hides the elements marked `data-item` and
// `data-group` that do not match the search.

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
  return html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>What Waybill keeps</title>
  <link rel="stylesheet" href="/site.css">
  <script type="module" src="/keep.js"></script>
</head>
<body><main>
  <h1>What Waybill keeps</h1>
  <p>This page is made from the declarations in the running code. The same declarations drive the deletion.</p>
  ${list(summary)}

  <h2>What we cannot promise</h2>
  ${list(cannot_promise)}

  <h2>This version</h2>
  <dl>
    <dt>SHA-256 of <a href="/keep/inventory.json">inventory.json</a></dt><dd><code>${sha256}</code> (<a href="/tlog/lookup/${sha256}">its entry in the transparency log</a>)</dd>
    <dt>Built from commit</dt><dd><code>${commit ?? "unknown"}</code>${modified ? ", with changes that were not committed" : ""}</dd>
    ${Object.entries(retention).map(([name, value]) => html`<dt><code>${name}</code></dt><dd>${value}</dd>`)}
  </dl>

  <search hidden>
    <label>Search the tables <input type="search" placeholder="hash, address, generations"></label>
    <output></output>
  </search>

  ${Object.entries(STORE_KINDS).map(([kind, title]) => {
    const own = stores.filter((store) => store.kind === kind);
    return html`<section data-group><h2>${title}</h2>
      ${own.length === 0 ? html`<p>Nothing is kept here.</p>` : ""}
      ${own.map((store) => fieldTable(store, store.retention.map(({ says }) => says).join(" "), store.columns))}
    </section>`;
  })}

  <section data-group><h2>Logs</h2>${logs.map((event) => fieldTable(event, event.retention, event.fields))}</section>

  <section data-group><h2>What each route reads</h2>
    <p>A route is handed only what is listed here, and the API key or token that it is called with.</p>
    <table>
      <thead><tr><th>Route</th><th>Reads</th><th>Use</th><th>Kept</th></tr></thead>
      <tbody>${readers.map(
        (reader) =>
          html`<tr data-item><th><code>${reader.route}</code></th><td>${reader.reads}: ${reader.class}</td><td>${reader.use}</td><td>${reader.kept}</td></tr>`,
      )}</tbody>
    </table>
  </section>

  <h2>The classes</h2>
  <dl>${Object.entries(classes).map(([name, meaning]) => html`<dt>${words(name)}</dt><dd>${meaning}</dd>`)}</dl>
</main></body>
</html>`;
}

function fieldTable({ name, holds }: { name: string; holds: string }, retention: string, fields: Fields) {
  return html`<section data-group id="${name}">
    <header><h3><code>${name}</code></h3><p>${holds} <strong>${retention}</strong></p></header>
    <table>
      <thead><tr><th>Field</th><th>Class</th><th>Holds</th></tr></thead>
      <tbody>${fields.map(
        (field) => html`<tr data-item>
          <th><code>${field.name}</code></th>
          <td>${words(field.class)} <small>${words(field.grain)}</small></td>
          <td>${field.holds} ${field.review ? html`<small>Review: ${field.review}</small>` : ""}</td>
        </tr>`,
      )}</tbody>
    </table>
  </section>`;
}
