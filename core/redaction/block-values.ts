import type { Taken } from "./inline-values.ts";
import { endOfLine, matchAt, type Span, skip } from "./spans.ts";

// Values that lie on the lines under their name.

const INDENT = /[^\S\n]*/y;
const LIST_MARKERS = /(?:(?:[-*+•]|\d{1,3}[.)])[^\S\n]+){0,8}/y;
const FENCE = /`{3,}|~{3,}/y;
/** A quoted name that is closed before its colon, or a bare one with white space after the colon. */
const KEY = /(?:"[^"\n]{1,128}"|'[^'\n]{1,128}')[^\S\n]*:|[\w.$/-]{1,128}[^\S\n]*:(?=\s|$)/y;
const HEREDOC = /<<[-~]?["']?(?<word>[A-Za-z_]\w{0,63})["']?[^\S\n]*\n/y;
const MAX_COMMENTS = 8;
const SCHEME_ALONE = /^(?:bearer|basic)$/i;

/** `|` or `>` with its indicators, and then nothing but a comment. */
export const BLOCK_HEADER = /[|>][+\-\d]{0,2}[^\S\n]*(?:#[^\n]{0,256})?(?=\n|$)/y;
const TAGS = /(?:[!&]\S{0,128}[^\S\n]+){0,2}/y;

interface Line {
  indent: number;
  /** The offset of its first character that is not white space. */
  start: number;
  /** The same, after any list markers. */
  contentStart: number;
  end: number;
  followsBlank: boolean;
}

export function isKeyAt(text: string, at: number): boolean {
  return matchAt(KEY, text, at) !== null;
}

/** The column at which the line that holds an offset has its content, after any list markers. */
export function contentColumn(text: string, at: number): number {
  const lineStart = at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1;
  return skip(LIST_MARKERS, text, skip(INDENT, text, lineStart)) - lineStart;
}

/** The next line that is not blank, after the one that ends at `lineEnd`. */
function nextLine(text: string, lineEnd: number): Line | null {
  const start = skip(/\s*/y, text, lineEnd);
  if (start >= text.length) return null;
  const lineStart = text.lastIndexOf("\n", start) + 1;
  return {
    indent: start - lineStart,
    start,
    contentStart: skip(LIST_MARKERS, text, start),
    end: endOfLine(text, start),
    followsBlank: lineStart > lineEnd + 1,
  };
}

/** Whether a line belongs to a key at the given column. YAML lets a list stand level with its key. */
export function isUnder(line: Line, column: number): boolean {
  return line.indent > column || (line.indent === column && line.contentStart > line.start);
}

/** The next line, or the one after the comments there if that belongs to a key at the given column. */
export function lineAfterComments(text: string, lineEnd: number, column: number): Line | null {
  const first = nextLine(text, lineEnd);
  let line = first;
  for (let comments = 0; line && !isUnder(line, column); comments++) {
    if (comments === MAX_COMMENTS || !text.startsWith("# ", line.start)) return first;
    line = nextLine(text, line.end);
  }
  return line ?? first;
}

/** A block scalar: every line that is indented more than its key, as one span. */
export function blockScalar(text: string, headerEnd: number, column: number): Taken {
  const first = nextLine(text, headerEnd);
  let end = headerEnd;
  for (let line = first; line && line.indent > column; line = nextLine(text, line.end)) end = line.end;
  return { spans: first && end > headerEnd ? [[first.start, end]] : [], resumeAt: end };
}

/** A list, a mapping or plain lines under a key. Every value goes, and nested keys stay. */
export function nestedBlock(text: string, first: Line, column: number): Taken {
  const spans: Span[] = [];
  let end = first.start;
  for (
    let line: Line | null = first;
    line && isUnder(line, column);
    line = lineAfterComments(text, end, column)
  ) {
    const keyEnd = skip(KEY, text, line.contentStart);
    const valueStart = skip(INDENT, text, keyEnd);
    end = line.end;
    if (matchAt(BLOCK_HEADER, text, skip(TAGS, text, valueStart))) {
      // Inside a block scalar, what looks like a key is text.
      const keyColumn = line.indent + (keyEnd > line.contentStart ? line.contentStart - line.start : 0);
      const scalar = blockScalar(text, line.end, keyColumn);
      spans.push(...scalar.spans);
      end = scalar.resumeAt;
    } else if (!SCHEME_ALONE.test(text.slice(valueStart, line.end).trim())) {
      spans.push([valueStart, line.end]);
    }
  }
  return { spans, resumeAt: end };
}

/** The inside of a here-document, or null if none opens here. */
export function heredoc(text: string, at: number): Taken | null {
  const opening = matchAt(HEREDOC, text, at);
  if (!opening) return null;
  const start = at + opening[0].length;
  const closing = matchAt(new RegExp(String.raw`\n[^\S\n]*${opening.groups?.word}\b`, "g"), text, start - 1);
  const end = closing?.index ?? text.length;
  return { spans: [[start, end]], resumeAt: end };
}

/** The inside of a fenced code block, or null if no fence opens here. */
export function fencedBlock(text: string, at: number): Taken | null {
  const fence = matchAt(FENCE, text, at)?.[0];
  if (!fence) return null;
  const afterFence = at + fence.length;
  const closing = text.indexOf(fence, afterFence);
  const end = closing < 0 ? text.length : closing;
  const start = skip(/(?:[a-z]{0,12}[^\S\n]*\n)?/y, text, afterFence);
  return { spans: [[start, text[end - 1] === "\n" ? end - 1 : end]], resumeAt: end };
}
