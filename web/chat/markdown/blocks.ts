import { Lexer, type Token } from "marked";

const MAX_DEPTH = 16;
/** The time to pair up the marks of one paragraph grows with the square of their number. */
const MAX_MARKS = 1000;
/** So does the time to pass over a run of spaces, which a model that is stuck will write without end. */
const LONG_GAP = /(?<!\s)\s{200}/;

const asText = (raw: string): Token => ({ type: "html", raw, text: raw, pre: false, block: false });

/** What is nested too deeply, or has too many marks, is left as it was written. */
class BoundedLexer extends Lexer {
  private depth = 0;

  private deeper<Tokens extends Token[]>(source: string, tokens: Tokens, lex: () => Tokens): Tokens {
    if (this.depth >= MAX_DEPTH) {
      tokens.push(asText(source));
      return tokens;
    }
    this.depth++;
    const result = lex();
    this.depth--;
    return result;
  }

  override blockTokens<Tokens extends Token[]>(source: string, tokens?: Tokens, isClipped?: boolean): Tokens {
    const list = tokens ?? ([] as Token[] as Tokens);
    return this.deeper(source, list, () => super.blockTokens(source, list, isClipped) as Tokens);
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if ((source.match(/[*_~[<`]/g)?.length ?? 0) <= MAX_MARKS && !LONG_GAP.test(source))
      return this.deeper(source, tokens, () => super.inlineTokens(source, tokens));
    tokens.push(asText(source));
    return tokens;
  }
}

export function blocksOf(text: string): Token[] {
  try {
    return [...new BoundedLexer({ gfm: true, breaks: true }).lex(text)];
  } catch {
    return [asText(text)];
  }
}

/** Reads a text that grows. Blocks that are finished are not read again, and stay the same objects. */
export class GrowingText {
  private finished: Token[] = [];
  private finishedText = "";

  blocksOf(given: string): Token[] {
    const text = given.replace(/\r\n?/g, "\n");
    if (!text.startsWith(this.finishedText)) [this.finished, this.finishedText] = [[], ""];
    const rest = text.slice(this.finishedText.length);
    const tail = blocksOf(rest);
    const blocks = [...this.finished, ...tail];
    // The last block may yet turn out to belong to the one before, as "2" does once it is "2. item".
    const open = tail.flatMap(({ type }, index) => (type === "space" ? [] : [index])).at(-2) ?? 0;
    const source = tail
      .slice(0, open)
      .map(({ raw }) => raw)
      .join("");
    if (rest.startsWith(source)) {
      this.finished = blocks.slice(0, this.finished.length + open);
      this.finishedText += source;
    }
    return blocks;
  }
}
