import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./processes.ts";

/** A PostgreSQL server on loopback, in a folder of its own. PG_BIN is the folder of its programs. */
export async function ownServer(options = "") {
  const home = mkdtempSync(join(tmpdir(), "waybill-postgres-"));
  const port = await freePort();

  function run(program, ...args) {
    const command = [join(process.env.PG_BIN ?? "", program), "-D", join(home, "data"), ...args];
    // PostgreSQL refuses to run as root.
    const [file, ...rest] =
      process.getuid() === 0 ? ["runuser", "-u", "postgres", "--", ...command] : command;
    execFileSync(file, rest, { cwd: home, stdio: "ignore" });
  }
  const start = () => run("pg_ctl", "-w", "-o", `-h 127.0.0.1 -p ${port} -k ${home} ${options}`, "start");
  const crash = () => run("pg_ctl", "-w", "-m", "immediate", "stop");

  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    crash,
    create() {
      chmodSync(home, 0o777);
      run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8");
      start();
    },
    remove() {
      crash();
      rmSync(home, { recursive: true });
    },
  };
}
