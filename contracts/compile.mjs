// `npm run contracts` writes compiled.json, so that running a contract needs no compiler.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import solc from "solc";

export const CONTRACTS = ["Anchors", "TestDollar"].map((name) => new URL(`${name}.sol`, import.meta.url));

const SETTINGS = {
  optimizer: { enabled: true, runs: 200 },
  evmVersion: "cancun",
  // The metadata's hash would change the code with every comment.
  metadata: { appendCBOR: false },
  outputSelection: { "*": { "*": ["abi", "evm.bytecode.object"] } },
};

/** The ABI and creation code of every contract in these files, by name. */
export function compile(files) {
  const sources = Object.fromEntries(
    files.map((file) => [file.pathname.split("/").at(-1), { content: readFileSync(file, "utf8") }]),
  );
  const find = (path) => ({ contents: readFileSync(createRequire(import.meta.url).resolve(path), "utf8") });
  const input = JSON.stringify({ language: "Solidity", sources, settings: SETTINGS });
  const { errors = [], contracts } = JSON.parse(solc.compile(input, { import: find }));
  const failure = errors.find(({ severity }) => severity === "error");
  if (failure) throw new Error(failure.formattedMessage);
  const compiled = Object.keys(sources).flatMap((file) => Object.entries(contracts[file]));
  return Object.fromEntries(
    compiled.map(([name, { abi, evm }]) => [name, { abi, bytecode: `0x${evm.bytecode.object}` }]),
  );
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(new URL("compiled.json", import.meta.url), `${JSON.stringify(compile(CONTRACTS))}\n`);
