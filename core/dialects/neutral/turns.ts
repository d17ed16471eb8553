import { parseExactObject } from "../../json/parse.ts";
import type { JsonObject } from "../../json/types.ts";
import type { ChatTask, Part, Source, Text, Turn } from "./task.ts";

const DATA_URL = /^data:([^;,]{0,200})(?:;[^;,]{0,200}){0,4};base64,/i;

/** Joins neighbours of one role. Providers want all the results of parallel calls in one turn, and first in it. */
export function joinTurns(turns: Turn[]): Turn[] {
  const joined: { role: Turn["role"]; parts: Part[] }[] = [];
  for (const { role, parts } of turns) {
    const said = parts.filter((part) => part.type !== "text" || part.text !== "");
    if (said.length === 0) continue;
    if (joined.at(-1)?.role !== role) joined.push({ role, parts: [] });
    for (const part of said) joined.at(-1)?.parts.push(part);
  }
  const rank = (part: Part) => (part.type === "tool_result" ? 0 : 1);
  for (const { parts } of joined) parts.sort((a, b) => rank(a) - rank(b));
  return joined as Turn[];
}

/**
 * For a dialect whose system prompt stands apart. A later system turn stays in its place, as the
 * user's text, because moving it to the front would change the cached prefix on every turn.
 */
export function splitSystem(turns: Turn[]): { system: Text[]; turns: Exclude<Turn, { role: "system" }>[] } {
  const [first] = turns;
  const system = first?.role === "system" ? first.parts : [];
  const rest = turns
    .slice(system.length > 0 ? 1 : 0)
    .map((turn): Turn => (turn.role === "system" ? { role: "user", parts: turn.parts } : turn));
  return { system, turns: joinTurns(rest).filter((turn) => turn.role !== "system") };
}

/** Every part, with the contents of tool results. */
export function partsOf(turns: Turn[]): Part[] {
  return turns
    .flatMap((turn): Part[] => turn.parts)
    .flatMap((part): Part[] => (part.type === "tool_result" ? [part, ...part.content] : [part]));
}

export function hasCacheMarks({ turns, options }: ChatTask): boolean {
  return [...partsOf(turns), ...(options.tools ?? [])].some((item) => "cache" in item && item.cache);
}

export function hasImageDetail({ turns }: ChatTask): boolean {
  return partsOf(turns).some((part) => "detail" in part && part.detail);
}

export function hasToolErrors({ turns }: ChatTask): boolean {
  return turns.some(({ parts }) => parts.some((part) => part.type === "tool_result" && part.isError));
}

export function sourceOf(url: string): Source {
  const [prefix, mediaType] = DATA_URL.exec(url) ?? [];
  if (prefix === undefined) return { kind: "url", url };
  return { kind: "data", mediaType: mediaType?.toLowerCase() ?? "", base64: url.slice(prefix.length) };
}

export function urlOf(source: Source): string {
  return source.kind === "url" ? source.url : `data:${source.mediaType};base64,${source.base64}`;
}

/** For a dialect that holds arguments as an object. Text that is not one is wrapped, so that none is lost. */
export function argumentsObject(text: string): JsonObject {
  return text.trim() === "" ? {} : (parseExactObject(text) ?? { invalid_json: text });
}
