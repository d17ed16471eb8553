// A fixture is a folder such as `deployment-1`: a kind, and a number that rises when one of its formats does.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "vitest";
import { ROOT } from "../../cli/project.ts";

const FIXTURES = join(ROOT, "test/fixtures/formats");

export function fixturesOf(kind) {
  const names = readdirSync(FIXTURES).filter((name) => new RegExp(`^${kind}-\\d+$`).test(name));
  return names.map((name) => {
    const path = (file = "") => join(FIXTURES, name, file);
    const text = (file) => readFileSync(path(file), "utf8");
    return { name, path, text, json: (file) => JSON.parse(text(file)) };
  });
}

/**
 * Makes a fixture, unless it exists. `prepare` may add hooks, and gives a function that gives the files
 * by name, as text or as JSON.
 */
export function record(name, prepare) {
  const dir = join(FIXTURES, name);
  describe.skipIf(existsSync(dir))(name, () => {
    const make = prepare();
    test("is recorded", async () => {
      for (const [file, contents] of Object.entries(await make())) {
        const path = join(`${dir}.draft`, file);
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(
          path,
          typeof contents === "string" ? contents : `${JSON.stringify(contents, null, 1)}\n`,
        );
      }
      // This fails if the folder has files, so no fixture is ever replaced.
      renameSync(`${dir}.draft`, dir);
    });
  });
}
