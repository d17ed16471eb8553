import { isSecretName } from "./names.ts";
import { matchAt, type Span } from "./spans.ts";
import { type Setting, ValueReader } from "./values.ts";

// Secrets that show by the name that stands before them.

const NAME = /[\w.-]+/g;
/** What may close a name (a quote, a bracket, Markdown emphasis), then its sign, then closing emphasis. */
const SEPARATOR =
  /(?:(?<quote>\\{0,7}["'])(?:[^\S\n]{0,64}\n){0,4}|%5[Dd])?[\]*`]{0,3}[^\S\n]{0,256}(?::=|=>|={1,3}|[:：](?!:|\/\/))(?:[*_]{1,3}(?=\s|$))?/y;
/** After a flag, white space is the separator, unless another flag follows. */
const FLAG_GAP = /[^\S\n]+(?=[^\s-]|-[^-\s]{2})/y;

export function namedSpans(text: string): Span[] {
  const values = new ValueReader(text);
  const spans: Span[] = [];
  let resumeAt = 0;
  for (const { 0: name, index } of text.matchAll(NAME)) {
    if (index < resumeAt) continue;
    const nameEnd = index + name.length;
    const separator =
      matchAt(SEPARATOR, text, nameEnd) ?? (name.startsWith("--") ? matchAt(FLAG_GAP, text, nameEnd) : null);
    // Inside a JSON string, a line begins with the letter of its escape.
    const mayFollowEscape = text[index - 1] === "\\" && /^[nrt]/.test(name);
    if (!separator || !(isSecretName(name) || (mayFollowEscape && isSecretName(name.slice(1))))) continue;
    const taken = values.read(
      index,
      nameEnd + separator[0].length,
      settingOf(name, text[index - 1], separator.groups?.quote),
    );
    for (const span of taken.spans) spans.push(span);
    resumeAt = taken.resumeAt;
  }
  return spans;
}

function settingOf(name: string, before: string | undefined, quote: string | undefined): Setting {
  if (quote) return "json";
  if (before === "?" || before === "&") return "query";
  // A Cookie header has many values, with spaces between.
  return /^(set-)?cookie$/i.test(name) ? "line" : "text";
}

const FIELD = String.raw`(?<quote>\\{0,7}["'])?[^\S\n]{0,64}[:=]`;
const PAIR_EVENT = new RegExp(
  [
    String.raw`\b(?:name|key)\\{0,7}["']?[^\S\n]{0,64}[:=][^\S\n]{0,64}(?<name>\\{0,7}["'][^"'\n]{1,128}|[\w./-]{1,128})`,
    String.raw`\bvariable[^\S\n]{1,64}"(?<variable>[\w-]{1,128})"[^\S\n]{0,64}\{`,
    String.raw`\b(?<value>value|default)${FIELD}`,
    // Another entry begins with a line that starts with a dash or a brace, or after a closing brace and a comma.
    String.raw`(?<boundary>\n[^\S\n]*[-{}]|\}[^\S\n]{0,64},[^\S\n]{0,64}\{)`,
    String.raw`\n`,
  ].join("|"),
  "gi",
);
const MAX_LINES_BETWEEN = 8;

/** The `value` of an entry whose `name` is a secret's: Kubernetes' `env`, Terraform's `set`, and their JSON. */
export function pairedSpans(text: string): Span[] {
  const values = new ValueReader(text);
  const spans: Span[] = [];
  let linesLeft = -1;
  let hasValue = false;
  let resumeAt = 0;
  for (const { 0: event, index, groups = {} } of text.matchAll(PAIR_EVENT)) {
    if (index < resumeAt) continue;
    const name = groups.name ?? groups.variable;
    if (name !== undefined) {
      if (isSecretName(name)) linesLeft = MAX_LINES_BETWEEN;
      else if (hasValue) linesLeft = -1;
      hasValue = false;
    } else if (groups.value === undefined) {
      linesLeft = groups.boundary === undefined ? linesLeft - 1 : -1;
    } else if (linesLeft >= 0) {
      const taken = values.read(index, index + event.length, groups.quote ? "json" : "text");
      for (const span of taken.spans) spans.push(span);
      // The entry stays open, since that one may have been in a comment.
      [resumeAt, hasValue] = [taken.resumeAt, true];
    }
  }
  return spans;
}

const PAIR_NAME = /\b(?:name|key)\\{0,7}["']?[^\S\n]{0,64}[:=]|\bvariable[^\S\n]{1,64}"/i;

/** Whether a text has a name whose value, which may be yet to come, one of these rules could take. */
export function hasSecretName(text: string): boolean {
  if (PAIR_NAME.test(text)) return true;
  return [...text.matchAll(NAME)].some(
    ({ 0: name, index }) =>
      (name.startsWith("--") || matchAt(SEPARATOR, text, index + name.length)) &&
      (isSecretName(name) || (text[index - 1] === "\\" && isSecretName(name.slice(1)))),
  );
}
