import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod";
import { ownWrangler } from "../project.ts";
import { reasonOf, UserError } from "../user-error.ts";

const Listing = z.array(z.object({ name: z.string() }));

/** A Worker's secrets, through `wrangler secret`. Values go by standard input, which `ps` does not show. */
export class WorkerSecrets {
  readonly #command: [string, ...string[]];
  readonly #flags: string[];

  /** With no `program`, the wrangler that is installed with Waybill. */
  constructor(program: string | undefined, flags: string[]) {
    this.#command = program
      ? [program.includes("/") ? resolve(program) : program]
      : [process.execPath, ownWrangler()];
    this.#flags = flags;
  }

  async names(): Promise<string[]> {
    const output = await this.#run(["list", "--format", "json"]);
    try {
      // Warnings may stand around the list.
      return Listing.parse(JSON.parse(/^\[(\]|\r?\n.*?^\])/ms.exec(output)?.[0] ?? "")).map(
        ({ name }) => name,
      );
    } catch {
      throw new UserError("`wrangler secret list` did not print a list of secrets.");
    }
  }

  /** All in one new version of the Worker. */
  async put(secrets: Record<string, string>): Promise<void> {
    await this.#run(["bulk"], JSON.stringify(secrets));
  }

  /** Wrangler asks for no confirmation when its input is not a terminal. */
  async delete(name: string): Promise<void> {
    await this.#run(["delete", name]);
  }

  #run(args: string[], input = ""): Promise<string> {
    const [program, ...first] = this.#command;
    return new Promise((done, failed) => {
      const child = execFile(
        program,
        [...first, "secret", ...args, ...this.#flags],
        (error, stdout, stderr) => {
          if (!error) return done(stripVTControlCharacters(stdout));
          const said = stripVTControlCharacters(stderr).replace(/\s+/g, " ").trim();
          failed(new UserError(`\`wrangler secret ${args[0]}\` failed: ${said || reasonOf(error)}`));
        },
      );
      // A program that ends without reading is reported by its exit.
      child.stdin?.on("error", () => null).end(input);
    });
  }
}
