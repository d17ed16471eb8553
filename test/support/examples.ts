// Runs the manual's commands as they are printed, in bash, with nothing leaving this machine.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { ROOT } from "../../cli/project.ts";
import { scratchDir } from "./database.ts";
import { PAGES } from "./manual.ts";
import { TOOL_ENV, writeFiles } from "./package.ts";
import { startGroup } from "./processes.ts";
import { WRANGLER } from "./wrangler.ts";

/** The pages whose commands need more than a local stack, by the suite in test/long that runs them. */
export const WALKED = {
  package: ["docs/install.md"],
  deployment: ["docs/operations.md", "docs/telegram.md", "docs/backup.md"],
};

/** The only commands that no suite runs as printed. */
const NOT_RUN = {
  "CI runs them itself": /^npm (ci|test)$/,
  "They are other makers' programs": /\bclaude\b|codex exec|python app/,
};

/** A command that runs until it is stopped takes a free port, and is left running once it says that it is ready. */
const PRELUDE = `set -eo pipefail
trap 'status=$?; trap "" TERM; kill -- -$$; wait; exit $status' EXIT
serve() {
  local log=$(mktemp -p .)
  "\${@:2}" >"$log" 2>&1 &
  until grep "$1" "$log"; do kill -0 $! || { cat "$log" >&2; return 1; }; sleep 0.1; done
}
curl() { command curl --silent --show-error --fail-with-body --proto =http "$@"; }
npm() {
  case "$1" in
    ci) ;;
    start) serve "is running at" command npm start -- --port 0 "\${@:3}" ;;
    *) command npm "$@" ;;
  esac
}
npx() {
  case "$*" in
    "waybill dev"*) serve "is running at" command npx "$@" --port 0 ;;
    "waybill proxy"*) serve "The wallet has" command npx "$@" --port 0 ;;
    "waybill relay"*) serve Relaying command npx "$@" --port 0 ;;
    "waybill witness"*--every*) serve Cosigned command npx "$@" ;;
    "waybill rotate-secret"*) command npx "$@" --wait 0s --wrangler "${WRANGLER}" ;;
    "wrangler deploy --dry-run") command npx "$@" ;;
    wrangler*) if [ "$WRANGLER_STAND_IN" ]; then "${WRANGLER}" "\${@:2}"; else [ "$2" = deploy ] && command npx "$@" --dry-run; fi ;;
    *) command npx "$@" ;;
  esac
}
`;

/** The page's shell blocks, each as a list of its commands. */
export function blocksOf(path) {
  return PAGES.find((page) => page.path === path)
    .blocks.filter(({ language }) => language === "sh")
    .map(({ code }) => code.split(/\n(?! )/).filter(Boolean));
}

/** `swaps` are pairs of a placeholder and what a reader would put there. Each of the result's addresses is local. */
export function localised(code, swaps) {
  const local = swaps.reduce((text, [placeholder, value]) => text.replaceAll(placeholder, value), code);
  expect(local).not.toMatch(/…|https:\/\/|http:\/\/(?!127\.0\.0\.1:(?!878))/);
  return local;
}

/** Gives the output of commands that must all succeed. */
export async function runAsPrinted(commands, { cwd, env, input, swaps = [] }) {
  const run = commands.filter((command) => !Object.values(NOT_RUN).some((pattern) => pattern.test(command)));
  const script = localised(run.join("\n"), swaps);
  const typed = input === undefined ? "exec </dev/null" : `exec <<<'${input}'`;
  const args = ["--norc", "-c", `${PRELUDE}${typed}\n${script}`];
  const { ended, stdout, stderr } = startGroup("bash", args, { cwd, env: { ...TOOL_ENV, ...env } });
  if ((await ended) !== 0) throw new Error([script, ...stdout.slice(-10), ...stderr.slice(-20)].join("\n"));
  return stdout.join("\n");
}

/** A folder in which the commands and imports resolve, as in a project that has installed them. */
export function newFolder(files) {
  const dir = join(scratchDir(), "app");
  mkdirSync(join(dir, "node_modules/.bin"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(dir, "../node_modules"));
  symlinkSync(ROOT, join(dir, "node_modules/waybill"));
  symlinkSync(join(ROOT, "cli/bin.mjs"), join(dir, "node_modules/.bin/waybill"));
  const scripts = { start: `node "${join(ROOT, "cli/start.mjs")}"` };
  return writeFiles(dir, { "package.json": JSON.stringify({ scripts }), ...files });
}
