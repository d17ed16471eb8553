// What the manual names must exist. test/support/examples.ts runs its commands.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../cli/commands/all.ts";
import { ROOT } from "../../cli/project.ts";
import { PAGES } from "../support/manual.ts";

const prose = (text) => text.replace(/^```.*?^```/gms, "");
const found = (pattern, read = (text) => text) =>
  PAGES.flatMap(({ path, text }) =>
    [...read(text).matchAll(pattern)].map(([, ...parts]) => [path, ...parts]),
  );

const anchorsOf = (text) =>
  [...prose(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link leads to a page and a heading", () => {
  const links = found(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g, prose);
  const broken = links.filter(([from, file, anchor]) => {
    const target = join(ROOT, file ? join(dirname(from), file) : from);
    return !existsSync(target) || (anchor && !anchorsOf(readFileSync(target, "utf8")).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  const [readme, ...pages] = PAGES;
  expect(pages.map(({ path }) => path).filter((path) => !readme.text.includes(`(${path})`))).toEqual([]);
});

test("every npm script and source file that it names is there", () => {
  const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(found(/npm run ([\w:]+)/g).filter(([, name]) => !(name in scripts))).toEqual([]);
  const files = found(/`((?:core|services|functions|durable-objects|db|cron|cli|sdk|test)\/[\w./-]+)`/g);
  expect(files.length).toBeGreaterThan(30);
  expect(files.filter(([, file]) => !existsSync(join(ROOT, file)))).toEqual([]);
});

test("every `waybill` command is in it, and has the flags that it is given there", () => {
  const uses = found(/(?:npx |`)waybill ([a-z][\w-]*)([^`#\n]*)/g);
  expect(new Set(uses.map(([, name]) => name))).toEqual(new Set(COMMANDS.keys()));
  const unknown = uses.flatMap(([page, name, rest]) =>
    (rest.match(/--[\w-]+/g) ?? []).flatMap((flag) =>
      COMMANDS.get(name).usage.includes(flag) ? [] : `${page}: ${name} ${flag}`,
    ),
  );
  expect(unknown).toEqual([]);
});
