import { WaybillError } from "../errors.ts";
import { parseExactObject } from "../json/parse.ts";
import { isRawJson } from "../json/types.ts";
import { type Replacer, replaceArguments } from "../redaction/arguments.ts";
import { namedSpans, pairedSpans } from "../redaction/named.ts";
import { normalize, seenThrough } from "../redaction/normalize.ts";
import { PERSONAL_RULES } from "../redaction/personal.ts";
import { REDACTED, replaceSpans, type Span } from "../redaction/spans.ts";
import { tokenSpans } from "../redaction/tokens.ts";
import { type Action, actionsOf, type Direction, type Guardrails, type Kind } from "./guardrails.ts";
import { Phrases } from "./phrases.ts";

const RULES = {
  ...PERSONAL_RULES,
  token: tokenSpans,
  named_secret: (text: string) => [...namedSpans(text), ...pairedSpans(text)],
};

const WORDS: Record<Kind, string> = {
  email: "an email address",
  phone: "a phone number",
  card: "a card number",
  iban: "an IBAN",
  ssn: "a social security number",
  ip_address: "an IP address",
  token: "a token or a key",
  named_secret: "a value under a secret's name",
  denied_phrase: "a denied phrase",
};

/** Most of a stream comes a short word at a time, and only a phrase can be one. */
const PLAIN_WORD = /^[ \t]{0,64}(?:[\p{L}']{0,19}|\d{1,6})[,.，。]?\n{0,8}$/u;
/** A conversation brings back what was redacted in its earlier turns. */
const IS_REDACTED = /^\[redacted\]\W{0,8}$/;

const compiled = new WeakMap<Guardrails, Phrases>();

/** A key's guardrails, for one direction of one call. It throws at what is to be blocked, and never quotes it. */
export class Screen {
  readonly phrases: Phrases | null = null;
  /** The kinds that it has taken out so far. */
  readonly redacted = new Set<Kind>();
  /** How many times it has changed a text. */
  redactions = 0;
  readonly #direction: Direction;
  readonly #actions: Map<Kind, Action>;

  constructor(guardrails: Guardrails, direction: Direction) {
    this.#direction = direction;
    this.#actions = actionsOf(guardrails, direction);
    if (!this.looksFor("denied_phrase")) return;
    this.phrases = compiled.get(guardrails) ?? new Phrases(guardrails.denied_phrases);
    compiled.set(guardrails, this.phrases);
  }

  get isIdle(): boolean {
    return this.#actions.size === 0;
  }

  looksFor(kind: Kind): boolean {
    return this.#actions.has(kind);
  }

  /** All that is not redacted stays as it came, invisible characters too. */
  text(raw: string, unless?: Kind): string {
    if (PLAIN_WORD.test(raw) && !this.phrases?.occursIn(normalize(raw))) return raw;
    const found = this.find(raw).filter(({ kind }) => kind !== unless);
    for (const { kind } of found) this.#act(kind);
    return replaceSpans(
      raw,
      found.flatMap(({ spans }) => spans),
    );
  }

  /** For JSON in a string, which must still parse afterwards. What does not parse now is read as text. */
  json(raw: string): string {
    // In a field, since the value may be a list.
    const parsed = /^\s*[[{]/.test(raw) ? parseExactObject(`{"value":${raw}}`) : null;
    if (!parsed || Object.keys(parsed).length > 1) return this.text(raw);
    const value = this.value(parsed.value);
    if (value !== parsed.value) return JSON.stringify(value);
    // Parsing keeps only the last of a key that is given twice, and the text still has the others.
    const plain = JSON.stringify(value);
    if (countOf(plain, ":") === countOf(raw, ":")) return raw;
    this.redactions++;
    return plain;
  }

  /** For data of the caller's or the model's own shape, where keys and numbers are content too. */
  value(given: unknown): unknown {
    const before = this.redactions;
    let hiddenKeys = 0;
    const replacer: Replacer = {
      leaf: (value) => {
        const text = isRawJson(value) ? value.rawJSON : String(value);
        const screened = value === null || typeof value === "boolean" ? text : this.text(text);
        return screened === text ? value : screened;
      },
      // Numbered, so that two of them do not become one.
      key: (name) => (this.text(name) === name ? name : `${REDACTED} ${++hiddenKeys}`),
      ...(this.looksFor("named_secret") && { secret: (value) => this.#secret(value) }),
    };
    const value = replaceArguments(given, replacer);
    return this.redactions > before ? value : given;
  }

  /** What it would act on, without acting. */
  find(raw: string): { kind: Kind; spans: Span[] }[] {
    const { seen, toRaw } = seenThrough(raw);
    return [...this.#actions.keys()].flatMap((kind) => {
      const found = kind === "denied_phrase" ? this.phrases?.spans(seen) : RULES[kind](seen);
      const spans = (found ?? [])
        .filter(([start, end]) => end > start && !IS_REDACTED.test(seen.slice(start, end)))
        .map(toRaw);
      // Deleting an invisible character can join a token to the word before it.
      const all = kind === "token" && seen.length < raw.length ? spans.concat(tokenSpans(raw)) : spans;
      return all.length > 0 ? { kind, spans: all } : [];
    });
  }

  #secret(value: unknown): unknown {
    if (value === null || typeof value === "boolean" || value === "" || value === REDACTED) return value;
    // What else it holds may be of a kind that is blocked.
    this.text(JSON.stringify(value));
    this.#act("named_secret");
    return REDACTED;
  }

  #act(kind: Kind): void {
    if (this.#actions.get(kind) === "block") throw blocked(kind, this.#direction);
    this.redacted.add(kind);
    this.redactions++;
  }
}

const countOf = (text: string, char: string) => text.length - text.replaceAll(char, "").length;

function blocked(kind: Kind, direction: Direction): WaybillError {
  const message =
    direction === "input"
      ? `This key's guardrails refuse a request that has ${WORDS[kind]}. Take it out, and send the request again.`
      : `This key's guardrails stopped the answer, which had ${WORDS[kind]}. Ask in another way.`;
  return new WaybillError({ type: "guardrail_blocked", message, metadata: { guardrail: kind, direction } });
}
