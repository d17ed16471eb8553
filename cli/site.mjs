// Builds web/ into web/dist. Wrangler runs this before it uploads, and the local stack before it starts.
import { createHash } from "node:crypto";
import {
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const dist = join(root, "web/dist");
/** Names the files that are not to be served. The source's digest goes in it as a comment. */
const MARKER = ".assetsignore";

function sourceDigest() {
  const sources = ["web", "core", "sdk"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => !/^dist|\.gen\./.test(file))
      .map((file) => join(folder, file)),
  );
  const hash = createHash("sha256");
  for (const file of ["package-lock.json", ...sources.sort()]) {
    const path = join(root, file);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(file).update(readFileSync(path));
  }
  return hash.digest("hex");
}

/** Does nothing if the source is unchanged. */
export async function buildSite() {
  const marker = `# ${sourceDigest()}\n`;
  const isCurrent = () =>
    existsSync(join(dist, MARKER)) && readFileSync(join(dist, MARKER), "utf8") === marker;
  if (isCurrent()) return;

  // Aside, so that a build that fails or is killed leaves no half of a site.
  const draft = `${dist}-${process.pid}`;
  try {
    const { build } = await import("vite");
    await build({ configFile: join(root, "web/build/vite.config.ts"), build: { outDir: draft } });
    writeFileSync(join(draft, MARKER), marker);
    if (isCurrent()) return;
    rmSync(dist, { recursive: true, force: true });
    renameSync(draft, dist);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

// The path in a project's build command may go through a link, as pnpm makes.
if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) await buildSite();
