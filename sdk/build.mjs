// Compiles `waybill/sdk` into sdk/dist, since Node and many bundlers take no TypeScript from a package.
// npm runs this before it packs, after it installs a checkout, and when it installs from git.
import { spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";

const root = new URL("../", import.meta.url);

// An installed copy has no lockfile and no compiler. `waybill init` packs it as it is.
if (existsSync(new URL("package-lock.json", root))) {
  const compiler = "node_modules/typescript/bin/tsc";
  if (existsSync(new URL(compiler, root))) {
    rmSync(new URL("sdk/dist", root), { recursive: true, force: true });
    // To standard error, since `npm pack` prints the tarball's name.
    const args = [compiler, "-p", "sdk/tsconfig.build.json"];
    process.exitCode = spawnSync(process.execPath, args, { cwd: root, stdio: ["ignore", 2, 2] }).status ?? 1;
  } else {
    console.error(
      "waybill/sdk was not built, since TypeScript is not installed. Run `npm ci --include=dev`.",
    );
    if (process.env.npm_command === "pack") process.exitCode = 1;
  }
}
