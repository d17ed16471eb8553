import { readFile } from "node:fs/promises";
import { parse, TomlError, type TomlTable } from "smol-toml";
import { reasonOf, UserError } from "../user-error.ts";

export function readBytes(path: string): Promise<Buffer> {
  return readFile(path).catch((error) => {
    throw new UserError(`cannot read ${path}: ${reasonOf(error)}`);
  });
}

/** A user's file as text, without its byte order mark. */
export async function readTextFile(path: string): Promise<string> {
  const bytes = await readBytes(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new UserError(`${path} is not UTF-8. Save it as UTF-8.`);
  }
}

export async function readJsonFile(path: string): Promise<unknown> {
  const text = await readTextFile(path);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new UserError(`${path} is not JSON: ${reasonOf(error)}`);
  }
}

export async function readTomlFile(path: string): Promise<TomlTable> {
  // The parser keeps a CRLF in a string of several lines, where it would change a prompt or a pattern.
  const text = (await readTextFile(path)).replaceAll("\r\n", "\n");
  try {
    return parse(text);
  } catch (error) {
    // The first line only: the rest quotes the file, which may hold a key.
    const place = error instanceof TomlError ? `, line ${error.line}` : "";
    throw new UserError(`${path}${place}: ${reasonOf(error)}`);
  }
}
