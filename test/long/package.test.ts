// Waybill as a stranger gets it: packed, installed outside the checkout, and deployed from a project of their own.
import { createHash } from "node:crypto";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { Miniflare } from "miniflare";
import { parse, stringify } from "smol-toml";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startNeonBridge } from "../../cli/postgres/neon-bridge.ts";
import { ROOT } from "../../cli/project.ts";
import * as sdk from "../../sdk/index.ts";
import { runCli } from "../support/cli.ts";
import { clientOf } from "../support/client.ts";
import { openTestDatabase, readyDataDir, scratchDir } from "../support/database.ts";
import { blocksOf, runAsPrinted, WALKED } from "../support/examples.ts";
import { operate } from "../support/gateway.ts";
import { attempt, copyOfCheckout, filesIn, install, run, TOOL_ENV, writeFiles } from "../support/package.ts";
import { ownServer } from "../support/postgres.ts";
import { startGroup } from "../support/processes.ts";

const SLOW_MS = 600_000;

// The commands are the manual's.
const [[pack, fromTarball, fromGit, startDev], [init, installProject, dryRun], upgrade, ...unread] = blocksOf(
  WALKED.package[0],
);
/** An install from a tarball needs neither. */
const NO_NETWORK_OR_SCRIPTS = { npm_config_offline: "true", npm_config_ignore_scripts: "true" };

const LOCAL_STATE = [
  ...[
    ".waybill/secrets.json",
    "cli/.waybill/secrets.json",
    ".waybill-witness/witness.json",
    ".wrangler/build.js",
  ],
  ...[".env", "web/.env", ".dev.vars", "waybill.toml", "docs/waybill.toml", "web/dist/index.html"],
];

/** Settings of the installing project, which a tool that searches upward would take for Waybill's. */
const OTHER_SETTINGS = {
  "tsconfig.json": '{ "compilerOptions": { "jsx": "react-jsx", "paths": { "zod": ["./absent.ts"] } } }',
  "absent.ts": 'throw new Error("the project\'s paths were used");',
  "postcss.config.cjs": 'throw new Error("the project\'s PostCSS was used");',
  "wrangler.json": '{ "name": "another", "main": "another.js" }',
};

const read = (...path) => readFileSync(join(...path), "utf8");
const newProject = (files) => writeFiles(scratchDir(), { "package.json": '{ "type": "module" }', ...files });
const packageIn = (dir) => join(dir, "node_modules/waybill");
const digestsOf = (dir) =>
  Object.fromEntries(
    filesIn(dir).map((file) => [
      file,
      createHash("sha256")
        .update(readFileSync(join(dir, file)))
        .digest("hex"),
    ]),
  );

let [source, tarball, app, shipped] = [];

const inFolder = (cwd, commands, env) => {
  const swaps = [
    [/\/path\/to\/waybill-[\d.]+tgz/g, join(source, tarball ?? "")],
    [/(?<=vendor\/)waybill-[\d.]+tgz/g, tarball],
    ["/path/to/checkout", source],
    ["../gateway", '"$PROJECT"'],
  ];
  return runAsPrinted(commands, { cwd, env, swaps });
};

beforeAll(async () => {
  source = await copyOfCheckout();
  symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
  writeFiles(source, Object.fromEntries(LOCAL_STATE.map((file) => [file, "local"])));
  expect(unread).toEqual([]);
  tarball = (await inFolder(source, [pack])).split("\n").at(-1);
  app = newProject(OTHER_SETTINGS);
  await install(app, () => inFolder(app, [fromTarball], NO_NETWORK_OR_SCRIPTS));
  shipped = digestsOf(packageIn(app));
}, SLOW_MS);

async function expectConsole(url) {
  const page = await (await fetch(`${url}/console`)).text();
  expect(page).toContain("<title>Console · Waybill</title>");
  const script = await fetch(url + /<script type="module" src="([^"]+)"/.exec(page)[1]);
  expect([script.status, script.headers.get("content-type")]).toEqual([
    200,
    expect.stringContaining("javascript"),
  ]);
  await script.arrayBuffer();
}

test("the tarball has no tests and no local state, and needs no tool of development", () => {
  expect(Object.keys(shipped).filter((file) => /^test\/|\.test\.ts$/.test(file))).toEqual([]);
  expect(LOCAL_STATE.filter((file) => file in shipped)).toEqual([]);
  expect(["typescript", "vitest"].filter((name) => existsSync(join(app, "node_modules", name)))).toEqual([]);
});

test("a git URL installs the very same files", { timeout: SLOW_MS }, async () => {
  const other = newProject();
  await install(other, () => inFolder(other, [fromGit]));
  expect(digestsOf(packageIn(other))).toEqual(shipped);
  expect(await inFolder(other, [startDev])).toContain("Waybill is running at");
});

describe("waybill/sdk", () => {
  const USE = `
    import { type ReceiptClaims, verifyingFetch } from "waybill/sdk";
    export const costs: string[] = [];
    export const send: typeof fetch = verifyingFetch({ onReceipt: ({ claims }) => costs.push(claims.cost_pico) });
    // @ts-expect-error This would pass unnoticed if the types had been lost.
    export const cost = (claims: ReceiptClaims): number => claims.cost_pico;`;

  test.each([
    ["nodenext", "nodenext"],
    ["esnext", "bundler"],
  ])(
    "has types for a strict tsc, with the module %s and the resolution %s",
    async (module, moduleResolution) => {
      const compilerOptions = { strict: true, noEmit: true, target: "es2022", module, moduleResolution };
      writeFiles(app, { "typed/use.ts": USE, "typed/tsconfig.json": JSON.stringify({ compilerOptions }) });
      expect(await run(app, join(ROOT, "node_modules/.bin/tsc"), "-p", "typed")).toBe("");
    },
  );

  test.each(["plain Node", "browser", "node"])("has all its exports in %s", async (platform) => {
    const contents = 'import * as sdk from "waybill/sdk"; console.log(Object.keys(sdk).sort().join());';
    const bundled = async () => {
      const stdin = { contents, resolveDir: app };
      const options = { stdin, platform, bundle: true, format: "esm", write: false, tsconfigRaw: {} };
      return writeFiles(scratchDir(), { "use.mjs": (await build(options)).outputFiles[0].text });
    };
    const dir = platform === "plain Node" ? writeFiles(app, { "use.mjs": contents }) : await bundled();
    expect(await run(dir, process.execPath, "use.mjs")).toBe(Object.keys(sdk).sort().join());
  });
});

test("npx waybill dev serves the console, and a call that the SDK verifies", {
  timeout: SLOW_MS,
}, async () => {
  const args = ["waybill", "dev", "--json", "--port", "0", "--data", readyDataDir()];
  const group = startGroup("npx", args, { cwd: app, env: TOOL_ENV });
  onTestFinished(() => group.signal());
  const { url, api_key } = JSON.parse(await group.lineMatching(/^\{/));
  await expectConsole(url);
  writeFiles(app, {
    "call.js": `
      import { verifyingFetch } from "waybill/sdk";
      const send = verifyingFetch({ onReceipt: ({ claims }) => console.log(claims.cost_pico) });
      const body = JSON.stringify({ model: "waybill/echo", messages: [{ role: "user", content: "Hello" }] });
      const headers = { authorization: "Bearer ${api_key}" };
      const reply = await send("${url}/v1/chat/completions", { method: "POST", headers, body });
      console.log((await reply.json()).choices[0].message.content);`,
  });
  expect(await run(app, process.execPath, "call.js")).toBe("9000000\n[demo] You said: Hello");
  expect((await clientOf(url, api_key).credits()).balance_usd).toBe("9.999991");
});

describe("waybill init", () => {
  const ours = parse(read(ROOT, "wrangler.toml"));
  const deploy = (dir) => attempt(dir, "npx", "wrangler", "deploy", "--dry-run", "--outdir", "out");
  let project = "";

  beforeAll(async () => {
    project = join(scratchDir(), "my gateway");
    await inFolder(app, [init], { PROJECT: project });
    await install(project, () =>
      inFolder(app, [installProject], { ...NO_NETWORK_OR_SCRIPTS, PROJECT: project }),
    );
  }, SLOW_MS);

  /** With the bindings and the site that wrangler itself reads from the project's file. */
  async function serveBuild() {
    const database = await openTestDatabase();
    const bridge = await startNeonBridge(database);
    const script = 'JSON.stringify(require("wrangler").unstable_getMiniflareWorkerOptions("wrangler.toml"))';
    const { workerOptions } = JSON.parse(await run(project, process.execPath, "--print", script));
    const ADMIN_TOKEN = "made-up-admin-token-of-32-characters";
    const miniflare = new Miniflare({
      ...workerOptions,
      modules: [{ type: "ESModule", path: "index.js", contents: read(project, "out/index.js") }],
      bindings: {
        ADMIN_TOKEN,
        APP_SECRET: "made-up-app-secret-of-32-characters",
        DATABASE_URL: bridge.connectionString,
        DATABASE_HTTP_URL: `${bridge.url}/sql`,
      },
      host: "127.0.0.1",
      cf: false,
    });
    const gateway = operate((await miniflare.ready).origin, ADMIN_TOKEN);
    onTestFinished(async () => {
      await miniflare.dispose();
      await Promise.all([gateway.closeProviders(), bridge.close()]);
      await database.close();
    });
    return gateway;
  }

  test("writes a project that depends on the copy that wrote it, and has our settings", () => {
    expect(JSON.parse(read(project, "package.json")).dependencies).toEqual({
      waybill: expect.stringMatching(/^file:vendor\/waybill-.*\.tgz$/),
    });
    expect(digestsOf(packageIn(project))).toEqual(shipped);
    const { main, build, assets, ...settings } = ours;
    expect(parse(read(project, "wrangler.toml"))).toMatchObject(settings);
  });

  test("what wrangler deploy builds there serves a call and the console", { timeout: SLOW_MS }, async () => {
    expect(await deploy(project)).toMatchObject({ code: 0 });
    const gateway = await serveBuild();
    const [account, { model }] = [await gateway.account(), await gateway.offer()];
    expect((await gateway.claims((await account.chat(model)).receipt)).cost_pico).toBe("20000000");
    await expectConsole(gateway.url);
    await gateway.expectReconciled();
  });

  test("the manual's dry run and its upgrade succeed there", { timeout: SLOW_MS }, async () => {
    const server = await ownServer();
    server.create();
    onTestFinished(server.remove);
    const said = await inFolder(project, [dryRun, ...upgrade], {
      ...NO_NETWORK_OR_SCRIPTS,
      DATABASE_URL: server.url,
    });
    expect(said).toMatch(/has all that this release needs.*The database is up to date.*--dry-run: exiting/s);
    expect(JSON.parse(read(project, "package.json")).dependencies).toEqual({
      waybill: `file:vendor/${tarball}`,
    });
  });

  test("a deploy stops, and prints what to add, if the file is from before a release's new objects", async () => {
    const current = read(project, "wrangler.toml");
    onTestFinished(() => void writeFiles(project, { "wrangler.toml": current }));
    const earlier = parse(current);
    const [binding, migration] = [earlier.durable_objects.bindings.pop(), earlier.migrations.pop()];
    writeFiles(project, { "wrangler.toml": stringify(earlier) });
    const lines = `[[durable_objects.bindings]]\n${stringify(binding)}\n[[migrations]]\n${stringify(migration)}`;
    const { code, stdout } = await deploy(project);
    expect(code).toBe(1);
    expect(stdout.replaceAll(/^\[custom build\] ?/gm, "")).toContain(lines);

    writeFiles(project, {
      "wrangler.toml": `\uFEFF${stringify(earlier)}\n${lines}`.replaceAll("\n", "\r\n"),
    });
    expect(await runCli(["init", "--check", project])).toMatchObject({ code: 0 });
  });

  test("adds only what is missing to a project that has installed it", async () => {
    const dir = newProject({ ".gitignore": "mine\n", "node_modules/.keep": "" });
    symlinkSync(packageIn(app), packageIn(dir));
    const before = digestsOf(dir);
    const said = await run(dir, process.execPath, "node_modules/waybill/cli/bin.mjs", "init");
    expect(said).toContain("Your .gitignore was kept");
    expect(digestsOf(dir)).toEqual({ ...before, "wrangler.toml": digestsOf(project)["wrangler.toml"] });
  });

  test.each([
    ["wrangler.toml", "wrangler.toml already exists"],
    ["wrangler.jsonc", "wrangler.jsonc already exists"],
    ["package.json", "has not installed this copy"],
  ])("writes nothing beside a %s", async (file, words) => {
    const dir = writeFiles(scratchDir(), { [file]: "{}" });
    expect(await runCli(["init", dir])).toEqual({
      code: 1,
      stdout: [],
      stderr: [expect.stringContaining(words)],
    });
    expect([filesIn(dir), read(dir, file)]).toEqual([[file], "{}"]);
  });
});
