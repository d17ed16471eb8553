import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listen } from "../local/http.ts";

/**
 * Keeps a folder for one process, and gives the way to release it, or null if another has it. The lock
 * names a port that its owner answers on, so one left by `kill -9` is known to be stale, even if its
 * process id has been reused.
 */
export async function lockFolder(
  dir: string,
  ifStale?: () => Promise<void>,
): Promise<(() => Promise<void>) | null> {
  const file = join(dir, "lock");
  const read = () => (existsSync(file) ? readFileSync(file, "utf8") : null);
  const found = read();
  if (found !== null) {
    const [url = "", token] = found.split(" ");
    const isHeld = await fetch(url, { signal: AbortSignal.timeout(2000) }).then(
      async (response) => (await response.text()) === token,
      // An owner that is busy making its database accepts the connection and does not answer.
      (error: Error) => error.name === "TimeoutError",
    );
    if (isHeld) return null;
    await ifStale?.();
    // Another process that found the same stale lock may have put its own there by now.
    if (read() === found) rmSync(file, { force: true });
  }
  const token = randomBytes(8).toString("hex");
  const listener = await listen((_request, response) => void response.end(token));
  try {
    writeFileSync(file, `${listener.url} ${token}`, { flag: "wx" });
  } catch (error) {
    await listener.close();
    if (existsSync(file)) return null;
    throw error;
  }
  return async () => {
    rmSync(file, { force: true });
    await listener.close();
  };
}
