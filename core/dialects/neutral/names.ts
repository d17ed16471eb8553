import { sha256Hex } from "../../sha256.ts";
import type { ChatTask, Part, Turn } from "./task.ts";

const MAX_TOOL_NAME = 64;
const HASH_CHARS = 12;

/** Text in the letters and length that every provider takes. The same text always gives the same result. */
export function portable(text: string, maxLength: number): string {
  return text.length <= maxLength && /^[\w-]+$/.test(text) ? text : replacement(text, maxLength);
}

/** Gemini wants a letter or an underscore first. */
function portableToolName(name: string): string {
  return /^[\d-]/.test(name) ? replacement(`_${name}`, MAX_TOOL_NAME) : portable(name, MAX_TOOL_NAME);
}

function replacement(text: string, maxLength: number): string {
  const start = text.slice(0, maxLength - HASH_CHARS - 1).replace(/[^\w-]/g, "_");
  return `${start}_${sha256Hex(text).slice(0, HASH_CHARS)}`;
}

/** MCP servers give tools longer names than OpenAI and Gemini allow. `originals` maps the new names back. */
export function withPortableToolNames(task: ChatTask): { task: ChatTask; originals: Map<string, string> } {
  const originals = new Map<string, string>();
  const renamed = <Named extends { name: string }>(named: Named): Named => {
    const name = portableToolName(named.name);
    if (name === named.name) return named;
    originals.set(name, named.name);
    return { ...named, name };
  };
  const { tools, tool_choice: choice } = task.options;
  const options = {
    ...task.options,
    ...(tools && { tools: tools.map(renamed) }),
    ...(typeof choice === "object" && { tool_choice: renamed(choice) }),
  };
  const turns = task.turns.map(({ role, parts }) => ({
    role,
    parts: parts.map((part: Part) => (part.type === "tool_call" ? renamed(part) : part)),
  }));
  return { task: { ...task, options, turns: turns as Turn[] }, originals };
}
