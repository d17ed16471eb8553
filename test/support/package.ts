import {
  copyFileSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { ROOT } from "../../cli/project.ts";
import { scratchDir } from "./database.ts";
import { startGroup } from "./processes.ts";

/** npm keeps the machine's own registry and certificates. Wrangler stays off the network. */
export const TOOL_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) =>
      /^(npm_config_(registry|cache|userconfig)|NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i.test(name),
    ),
  ),
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
  npm_config_prefer_offline: "true",
  // Should a command be missing, npx must not fetch somebody else's package of that name.
  npm_config_yes: "false",
  NO_COLOR: "1",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
};

export async function attempt(cwd, command, ...args) {
  const { ended, stdout, stderr } = startGroup(command, args, { cwd, env: TOOL_ENV });
  return { code: await ended, stdout: stdout.join("\n"), stderr: stderr.join("\n") };
}

/** Gives the output of a program that must succeed. */
export async function run(...call) {
  const { code, stdout, stderr } = await attempt(...call);
  if (code !== 0) throw new Error(`${call.slice(1).join(" ")} gave ${code}:\n${stdout}\n${stderr}`);
  return stdout;
}

export function writeFiles(dir, files) {
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), contents);
  }
  return dir;
}

/** The files under a folder, without those of packages installed in it. */
export function filesIn(dir, top = dir) {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (entry.name === "node_modules") return [];
    return entry.isDirectory() ? filesIn(path, top) : [relative(top, path)];
  });
}

function placeFile(from, to, place = copyFileSync) {
  mkdirSync(dirname(to), { recursive: true });
  place(from, to);
}

/** A new repository, whose one commit is the checkout as it now is. */
export async function copyOfCheckout() {
  const dir = scratchDir();
  const files = await run(ROOT, "git", "ls-files", "--cached", "--others", "--exclude-standard");
  for (const file of files.split("\n"))
    if (existsSync(join(ROOT, file))) placeFile(join(ROOT, file), join(dir, file));
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "-m", "Copy"]])
    await run(dir, "git", ...args);
  return dir;
}

function linkOrCopy(from, to) {
  try {
    linkSync(from, to);
  } catch {
    copyFileSync(from, to);
  }
}

/**
 * Runs an `npm install` in a folder that already has the checkout's dependencies other than those for development.
 * So npm need not download them, and no new release of one can change a test. It removes any that are not asked for.
 */
export async function install(dir, runInstall) {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  for (const [path, { dev }] of Object.entries(packages)) {
    if (path === "" || dev || !existsSync(join(ROOT, path))) continue;
    for (const file of filesIn(join(ROOT, path)))
      placeFile(join(ROOT, path, file), join(dir, path, file), linkOrCopy);
  }
  await runInstall();
  // npm links the commands only of the packages that it has itself put there.
  await run(dir, "npm", "rebuild", "--ignore-scripts", "wrangler");
}
