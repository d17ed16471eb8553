// Slack's own markup: https://docs.slack.dev/messaging/formatting-message-text

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">" };

/** A section takes 3,000 characters, and an edit 4,000 bytes of text. The rest is room for closing a fence. */
const PAGE_BYTES = 2900;
const FENCE = /^\s*```/;

/** A line that opens a code block and closes it again leaves the next as it was. */
const togglesCode = (line: string) => FENCE.test(line) && line.split(/`{3,}/).length === 2;

/** Every mention needs an angle bracket. The three bare words are changed too, in case Slack ever links them. */
export function escapeText(text: string): string {
  return text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/@(?=channel|here|everyone)/gi, "＠");
}

/** Slack wraps whatever looks like a link, even the end of a password, so those are put back as they were typed. */
export function plainText(mrkdwn: string): string {
  return mrkdwn
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_whole, target: string, label?: string) => {
      if (/^[@#!]/.test(target))
        return (target[0] === "#" ? "#" : "@") + (label ?? target.slice(1)).replace(/^@/, "");
      if (!label) return target;
      const bare = target.replace(/^https?:\/\//, "");
      return [target, bare].includes(label) || bare === target ? label : `${label} (${target})`;
    })
    .replace(/&(amp|lt|gt);/g, (_whole, name: string) => ENTITIES[name] ?? "");
}

/** A link shows its target, so that an agent cannot dress one up as another. */
function inline(prose: string): string {
  return escapeText(prose.replace(/!?\[([^[\]]{1,300})\]\((https?:\/\/[^\s()]{1,2000})\)/g, "$1 ($2)"))
    .replace(/\*\*([^*]+)\*\*/g, "*$1*")
    .replace(/~~([^~]+)~~/g, "~$1~")
    .replace(/https?:\/\/(?:[\w./?=#%~:+,-]|&amp;)*[\w/=]/g, "<$&>");
}

function proseLine(line: string): string {
  const [, heading] = /^#{1,6} +(.+)/.exec(line) ?? [];
  const spans = (heading?.replaceAll("**", "") ?? line.replace(/^(\s*)[*+] /, "$1- ")).split(/(`[^`]+`)/);
  const text = spans.map((span, index) => (index % 2 === 1 ? escapeText(span) : inline(span))).join("");
  return heading ? `*${text}*` : text;
}

export function toMrkdwn(markdown: string): string {
  let isCode = false;
  const lines = markdown.split("\n").map((line) => {
    if (!FENCE.test(line)) return isCode ? escapeText(line) : proseLine(line);
    if (togglesCode(line)) isCode = !isCode;
    return escapeText(line.replace(/^(\s*```)`*[\w+#-]*$/, "$1"));
  });
  return lines.join("\n") + (isCode ? "\n```" : "");
}

/** The most bytes that a character can take in `toMrkdwn`. A colon stands for a link's brackets. */
function costOf(character: string): number {
  const point = character.codePointAt(0) ?? 0;
  if (point < 0x80) return { "&": 5, "<": 4, ">": 4, "@": 3, ":": 3 }[character] ?? 1;
  return point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
}

/** Markdown in pages that each fit a message. A code block that is cut is opened again on the next. */
export function pagesOf(markdown: string): string[] {
  const pages: string[] = [];
  let reopened = "";
  for (let at = 0; at < markdown.length; ) {
    const piece = firstPage(markdown.slice(at, at + PAGE_BYTES + 1));
    const page = reopened + piece.trimEnd();
    if (piece.trim() !== "") pages.push(page);
    const fences = page.split("\n").filter(togglesCode);
    reopened = fences.length % 2 === 1 ? "```\n" : "";
    at += piece.length;
  }
  return pages;
}

function firstPage(window: string): string {
  let [end, cost] = [0, 0];
  for (const character of window) {
    cost += costOf(character);
    if (cost > PAGE_BYTES) break;
    end += character.length;
  }
  if (end === window.length) return window;
  const gaps = ["\n", " "].map((gap) => window.lastIndexOf(gap, end - 1) + 1);
  return window.slice(0, gaps.find((after) => after > end / 2) ?? end);
}
