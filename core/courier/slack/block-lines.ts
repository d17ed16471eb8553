import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { escapeText } from "./mrkdwn.ts";

// https://docs.slack.dev/reference/block-kit/blocks

/** The fields in which a block has its words or further blocks, in the order of reading. */
const PARTS = ["title", "rich_text_title", "subtitle", "text", "body", "fields", "elements", "child_blocks"];
const CONTROLS = ["actions", "context_actions", "input"];
const RUNS = ["rich_text_section", "rich_text_quote", "rich_text_preformatted"];

/** The words of another app's block, in Slack's markup. */
export function linesOf(block: JsonObject): string[] {
  const type = nonEmptyString(block.type) ?? "";
  if (CONTROLS.includes(type)) return [];
  if (RUNS.includes(type)) return [objectsIn(block.elements).map(pieceOf).join("")];
  if (type === "raw_text" || type === "raw_number") return [pieceOf(block)];
  if (Array.isArray(block.rows)) return block.rows.map(rowOf);
  return PARTS.flatMap((name) => block[name] ?? []).flatMap((part) =>
    typeof part === "string" ? part : linesOf(objectOrEmpty(part)),
  );
}

/** Rich text is not escaped, as markup is. */
function pieceOf({ type, text, url, fallback, value, name, user_id }: JsonObject): string {
  const literal = (some: unknown) =>
    escapeText(typeof some === "number" ? String(some) : (nonEmptyString(some) ?? ""));
  if (type === "link") return `<${literal(url)}|${literal(text)}>`;
  if (type === "emoji") return `:${literal(name)}:`;
  return type === "user" ? `<@${literal(user_id)}>` : literal(text ?? fallback ?? value);
}

/** Two cells are taken for a name and its value, so that a secret is known by its name. */
function rowOf(row: unknown): string {
  const cells = objectsIn(row).map((cell) => linesOf(cell).join(" "));
  return cells.length === 2 ? `${cells[0]?.replace(/:$/, "")}: ${cells[1]}` : cells.join(" | ");
}
