import { ProofError } from "../core/proofs/report.ts";
import { COMMANDS } from "./commands/all.ts";
import { ownVersion } from "./project.ts";
import { UserError } from "./user-error.ts";

const OVERVIEW = [
  "Usage: waybill <command> [--help]",
  "       waybill --version",
  "",
  ...[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(14)} ${summary}`),
].join("\n");

async function main([name, ...args]: string[]): Promise<void> {
  if (name === undefined || ["help", "--help", "-h"].includes(name)) return console.log(OVERVIEW);
  if (name === "--version") return console.log(ownVersion());
  const command = COMMANDS.get(name);
  if (!command) throw new UserError(`there is no command "${name}". Try \`waybill --help\`.`);
  if (args.includes("--help") || args.includes("-h")) {
    return console.log(`${command.summary}\n\nUsage: waybill ${name} ${command.usage}`);
  }
  await command.run(args);
}

function isUsageError(error: unknown): error is Error {
  return error instanceof Error && "code" in error && String(error.code).startsWith("ERR_PARSE_ARGS");
}

// A reader such as `head` may leave early, and a restore or a rotation must not stop halfway for that.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof UserError || error instanceof ProofError || isUsageError(error))) throw error;
  console.error(`waybill: ${error.message.replaceAll("\n", " ")}`);
  process.exit(1);
}
