import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { UserError } from "../user-error.ts";

export interface Anvil {
  url: string;
  stop(): Promise<void>;
}

/** The package's own launcher would stand between us and the process. */
function binary(): string {
  const platform = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const file = process.platform === "win32" ? "anvil.exe" : "anvil";
  try {
    return createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${platform}/bin/${file}`);
  } catch {
    return file;
  }
}

/** Mines a block for each transaction. It has no accounts of its own, since their keys are known to all. */
export async function startAnvil(port: number, chainId: number): Promise<Anvil> {
  const args = ["--host", "127.0.0.1", "--port", port, "--chain-id", chainId, "--accounts", 0].map(String);
  const anvil = spawn(binary(), args, { stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(anvil, "exit").catch(() => null);
  const address = await new Promise<string | null>((resolve) => {
    createInterface(anvil.stdout).on("line", (line) => {
      const [, listening] = /^Listening on (\S+)/.exec(line) ?? [];
      if (listening) resolve(listening);
    });
    void ended.then(() => resolve(null));
  });
  if (!address)
    throw new UserError(
      "anvil did not start. Run `npm install @foundry-rs/anvil`, or put Foundry on the path.",
    );
  return {
    url: `http://${address}`,
    async stop() {
      anvil.kill();
      await ended;
    },
  };
}
