import { isObject, type JsonObject, nonEmptyString, objectsIn } from "../../json/types.ts";
import { escapeText } from "./mrkdwn.ts";

// https://docs.slack.dev/reference/block-kit/blocks

/** The fields in which a block has its words or further blocks, in the order of reading. */
const PARTS = ["title", "rich_text_title", "subtitle", "text", "body", "fields", "elements", "child_blocks"];
const CONTROLS = ["actions", "context_actions", "input"];
const RUNS = ["rich_text_section", "rich_text_quote", "rich_text_preformatted"];
/** A field's first line, which names the value under it, and lacks its colon. */
const BOLD_LABEL = /^\*([^*:\n]+)\*(?=\n)/;

/** The words of another app's block, in Slack's markup. */
export function linesOf(block: JsonObject): string[] {
  const type = nonEmptyString(block.type) ?? "";
  if (CONTROLS.includes(type)) return [];
  if (RUNS.includes(type)) return [objectsIn(block.elements).map(pieceOf).join("")];
  if (type === "raw_text" || type === "raw_number") return [pieceOf(block)];
  if (Array.isArray(block.rows)) return block.rows.map(rowOf);
  return PARTS.flatMap((name) => {
    const lines = [block[name]]
      .flat()
      .flatMap((part) => (typeof part === "string" ? part : isObject(part) ? linesOf(part) : []));
    return name === "fields" ? lines.map((field) => field.replace(BOLD_LABEL, "*$1:*")) : lines;
  });
}

/** With just one colon between them, since that is how redaction knows a secret by its name. */
export function pairOf(name: string, value: string): string {
  return name === "" || /:[*_]{0,2}$/.test(name.trimEnd())
    ? `${name} ${value}`.trimStart()
    : `${name}: ${value}`;
}

/** Rich text is not escaped, as markup is. */
function pieceOf({ type, text, url, fallback, value, name, user_id }: JsonObject): string {
  const literal = (some: unknown) =>
    escapeText(typeof some === "number" ? String(some) : (nonEmptyString(some) ?? ""));
  if (type === "link") return `<${literal(url)}|${literal(text)}>`;
  if (type === "emoji") return `:${literal(name)}:`;
  return type === "user" ? `<@${literal(user_id)}>` : literal(text ?? fallback ?? value);
}

/** Two cells are taken for a name and its value. */
function rowOf(row: unknown): string {
  const cells = objectsIn(row).map((cell) => linesOf(cell).join(" "));
  return cells.length === 2 ? pairOf(cells[0] ?? "", cells[1] ?? "") : cells.join(" | ");
}
