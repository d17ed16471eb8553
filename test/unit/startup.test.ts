// What an isolate runs before its first call. The benchmark has the time that it takes.
import { build } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { ROOT } from "../../cli/project.ts";
import { describeError } from "../../services/log.ts";

let bundled = [];
const atStart = new Set(["functions/index.ts"]);

beforeAll(async () => {
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: [...atStart],
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["cloudflare:*"],
    metafile: true,
    write: false,
  });
  const [{ inputs }] = Object.values(metafile.outputs);
  bundled = Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
  for (const file of atStart) {
    const imports = metafile.inputs[file]?.imports ?? [];
    for (const { path, kind } of imports) if (kind !== "dynamic-import") atStart.add(path);
  }
});

test.each([
  "node_modules/viem/",
  "node_modules/@phala/dcap-qvl/",
  "core/attestation/sev-snp.ts",
  "node_modules/@simplewebauthn/",
  "node_modules/@modelcontextprotocol/",
  "node_modules/@a2a-js/",
  "functions/routes.ts",
  "cron/",
])("%s is in the bundle, and is loaded only when it is used", (prefix) => {
  expect(bundled.some((file) => file.startsWith(prefix))).toBe(true);
  expect([...atStart].filter((file) => file.startsWith(prefix))).toEqual([]);
});

test('zod brings one locale, which it does unless a file has `import { z } from "zod"`', () => {
  const locales = bundled.flatMap((file) => file.match(/(?<=zod\/v4\/locales\/)(?!index)[\w-]+/) ?? []);
  expect(locales).toEqual(["en"]);
});

test("an error is logged by the name that it gives, since minifying renames its class", () => {
  const named = (name) => Object.assign(new (class Xy extends Error {})("a prompt"), { name });
  const kinds = [named("StoreTimeout"), named("some user's words"), new RangeError("a prompt")];
  expect(kinds.map((error) => describeError(error).error)).toEqual(["StoreTimeout", "Error", "RangeError"]);
});
