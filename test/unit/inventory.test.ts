import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../cli/project.ts";
import { BROWSER_STORES } from "../../core/inventory/browser.ts";
import { canonicalJson } from "../../core/json/canonical.ts";
import { parseDuration } from "../../core/time.ts";
import { readConfig } from "../../core/variables.ts";
import { createApp } from "../../functions/app.ts";
import { hasVectors, readVector } from "../support/vectors.ts";

const SECRETS = {
  APP_SECRET: "0123456789abcdefghijklmnopqrstuv",
  ADMIN_TOKEN: "vutsrqponmlkjihgfedcba9876543210",
  DATABASE_URL: "postgres://user:password@database.invalid/waybill",
};

const PRELUDE = `
  import { jsonb, pgTable, text } from "drizzle-orm/pg-core";
  import * as z from "zod";
  import { field } from "../../core/inventory/declarations.ts";
  import { declareTable } from "../../db/declare.ts";
  import { objectTable } from "../../durable-objects/declare.ts";
  import { route } from "../../functions/route.ts";
  import { log } from "../../services/log.ts";
  const plain = field("code", "A code.");
  const reviewed = field("code", "A code.", { review: "Checked." });
  const about = { holds: "Things.", grain: "unrelated" } as const;
  const grant = { class: "setting", use: "Read.", kept: "Nothing." } as const;
  const post = { method: "post", path: "/", summary: "", access: "public", reply: z.unknown() } as const;`;

const table = (column, declarations) =>
  `declareTable(pgTable("t", { a: ${column} }), { ...about, retention: [{ kind: "keep" }], columns: { ${declarations} } });`;
const inObject = (column) =>
  `objectTable("O", "t", { ...about, retention: { kind: "keep" }, columns: { ${column} } });`;

/** Each mistake, and the same code put right. */
const MISTAKES = {
  "undeclared-column": [table('text("a")', ""), table('text("a")', "a: plain")],
  "declaration-without-column": [table('text("a")', "a: plain, b: plain"), table('text("a")', "a: plain")],
  "json-without-review": [table('jsonb("a")', "a: plain"), table('jsonb("a")', "a: reviewed")],
  "content-name-without-review": [
    table('text("last_prompt")', "a: plain"),
    table('text("last_prompt")', "a: reviewed"),
  ],
  "address-name-without-review": [table('text("client_ip")', "a: plain"), table('text("zip")', "a: plain")],
  "undeclared-object-column": [inObject('a: { sql: "text" }'), inObject('a: { sql: "text", ...plain }')],
  "blob-without-review": [
    inObject('a: { sql: "blob", ...plain }'),
    inObject('a: { sql: "blob", ...reviewed }'),
  ],
  "undeclared-log-event": ['log("debug", {});', 'log("retention_applied", { rule: "a", rows: 1 });'],
  "undeclared-log-field": [
    'log("retention_applied", { rule: "a", rows: 1, prompt: "a" });',
    'log("retention_applied", { rule: "a", rows: 1 });',
  ],
  "body-without-grant": [
    "route({ ...post, body: z.string(), handle: ({ body }) => body });",
    "route({ ...post, body: z.string(), reads: { body: grant }, handle: ({ body }) => body });",
  ],
  "address-without-grant": [
    "route({ ...post, handle: ({ address }) => address() });",
    "route({ ...post, reads: { address: grant }, handle: ({ address }) => address() });",
  ],
};

test("the compiler refuses whatever is stored, logged or read without a declaration", () => {
  // Inside the project, so that its packages resolve.
  mkdirSync(join(ROOT, ".wrangler"), { recursive: true });
  const dir = mkdtempSync(join(ROOT, ".wrangler/types-"));
  writeFileSync(
    join(dir, "tsconfig.json"),
    JSON.stringify({ extends: "../../tsconfig.json", include: ["."] }),
  );
  for (const [name, [wrong, right]] of Object.entries(MISTAKES)) {
    writeFileSync(join(dir, `${name}.ts`), `${PRELUDE}\n${wrong}`);
    writeFileSync(join(dir, `${name}-mended.ts`), `${PRELUDE}\n${right}`);
  }
  const { stdout } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), { cwd: dir, encoding: "utf8" });
  rmSync(dir, { recursive: true });
  const refused = new Set([...stdout.matchAll(/^(\S+)\.ts\(\d+,\d+\): error/gm)].map(([, name]) => name));
  expect([...refused].sort(), stdout).toEqual(Object.keys(MISTAKES).sort());
});

test("a handler is given the body and the address only under a grant", async () => {
  const handle = ({ body, address }) => ({ bytes: body?.length ?? null, address: address?.() ?? null });
  const routes = [{}, { body: {} }, { address: {} }].map((reads, index) => ({
    method: "post",
    path: `/${index}`,
    access: "public",
    reads,
    handle,
  }));
  const app = createApp(routes);
  const init = {
    method: "POST",
    body: "abc",
    headers: { "cf-connecting-ip": "203.0.113.7", "content-length": "3" },
  };
  const seen = routes.map(async ({ path }) =>
    (await app.request(path, init, SECRETS, { waitUntil() {} })).json(),
  );
  expect(await Promise.all(seen)).toEqual([
    { bytes: null, address: null },
    { bytes: 3, address: null },
    { bytes: null, address: "203.0.113.7" },
  ]);
});

describe("browser storage", () => {
  const storesIn = (source) =>
    [
      ...source.matchAll(
        /\b(localStorage|sessionStorage|indexedDB|caches|cookieStore|document\.cookie)\b(?:\.\w+\(\s*"([^"]+)")?/g,
      ),
    ].map(([, api, key]) => `${api}.${key ?? "?"}`);

  test("is recognised in source, and a computed key cannot be declared", () => {
    const source = 'sessionStorage.setItem("key", key); localStorage[name] = 1; document.cookie = "a=1"';
    expect(storesIn(source)).toEqual(["sessionStorage.key", "localStorage.?", "document.cookie.?"]);
  });

  test("that our pages use is exactly what is declared", () => {
    const files = readdirSync(join(ROOT, "web"), { recursive: true }).filter((file) =>
      /^(?!dist).*\.(html|[jt]sx?)$/.test(file),
    );
    const used = files.flatMap((file) => storesIn(readFileSync(join(ROOT, "web", file), "utf8")));
    expect(files).not.toEqual([]);
    expect([...new Set(used)].sort()).toEqual(BROWSER_STORES.map(({ name }) => name).sort());
  });
});

describe.skipIf(!hasVectors)("canonical JSON", () => {
  test.each(["arrays", "french", "structures", "unicode", "values", "weird"])(
    "matches RFC 8785's %s",
    (name) => {
      expect(canonicalJson(JSON.parse(readVector(`jcs/input/${name}.json`)))).toBe(
        readVector(`jcs/output/${name}.json`),
      );
    },
  );
});

describe("a lifetime", () => {
  test.each([
    ["24h", 86_400_000],
    ["90d", 7_776_000_000],
    ["2 Years", 63_072_000_000],
    [" 90 Days ", 7_776_000_000],
    ["KEEP", null],
    ["", null],
  ])("of %j is %j ms", (text, ms) => {
    expect(readConfig({ ...SECRETS, AUDIT_RETENTION: text }).AUDIT_RETENTION).toBe(ms);
  });

  test.each(["23h", "90", "3m", "-1d", "soon", "99999d"])("of %j is refused by name", (text) => {
    expect(() => readConfig({ ...SECRETS, AUDIT_RETENTION: text })).toThrow(
      expect.objectContaining({
        problem: expect.objectContaining({
          message: expect.stringContaining('AUDIT_RETENTION must be "keep"'),
        }),
      }),
    );
  });

  test("needs a unit", () => expect(parseDuration("90")).toBeNull());
});
