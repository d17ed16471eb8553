import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "../../cli/local/http.ts";
import { ROOT } from "../../cli/project.ts";

/** So that a developer's own keys and settings never reach a stack under test. */
export const CLEAN_ENV = { PATH: process.env.PATH, HOME: process.env.HOME, TMPDIR: process.env.TMPDIR };

/** Starts a program as the leader of a new process group, which is how everything under it is ended. */
export function startGroup(command, args, options = {}) {
  const child = spawn(command, args, {
    cwd: ROOT,
    ...options,
    env: { ...CLEAN_ENV, ...options.env },
    detached: true,
  });
  const output = { stdout: [], stderr: [] };
  for (const name of ["stdout", "stderr"]) {
    createInterface({ input: child[name] }).on("line", (line) => output[name].push(line));
  }
  let hasEnded = false;
  const ended = once(child, "close").then(([code]) => {
    hasEnded = true;
    return code;
  });

  return {
    pid: child.pid,
    ...output,
    ended,
    async lineMatching(pattern) {
      for (;;) {
        const line = output.stdout.find((text) => pattern.test(text));
        if (line) return line;
        if (hasEnded)
          throw new Error(`${command} ended before printing ${pattern}:\n${output.stderr.join("\n")}`);
        await sleep(25);
      }
    },
    async signal(name = "SIGKILL") {
      if (!hasEnded) process.kill(-child.pid, name);
      return ended;
    },
  };
}

const PORTS_A_WORKER = 500;
const FIRST_PORT = 20_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 24) * PORTS_A_WORKER;
let portsTried = randomInt(PORTS_A_WORKER);

/**
 * For a server that starts later, or restarts. The system may give any other socket a port that it once chose,
 * so this is from below its range, which starts at 32768, and from a share that is this test worker's alone.
 */
export async function freePort() {
  for (let tries = 0; tries < PORTS_A_WORKER; tries++) {
    const port = FIRST_PORT + (portsTried++ % PORTS_A_WORKER);
    const listener = await listen(() => undefined, port).catch(() => null);
    if (!listener) continue;
    await listener.close();
    return port;
  }
  throw new Error(`The ${PORTS_A_WORKER} ports from ${FIRST_PORT} are all in use.`);
}
