/** The list is 6 levels deep, and its longest text is a remark of a few thousand characters. */
const [MAX_DEPTH, MAX_TOKEN_CHARS] = [32, 65_536];

/** A document type is not among these, so no entity can be defined. Text ends only at the next tag, so it is never split. */
const TOKEN = new RegExp(
  [
    "([^<]+)(?=<)",
    String.raw`</([\w.:-]+)\s*>`,
    String.raw`<([\w.:-]+)(?:\s+[\w.:-]+\s*=\s*(?:"[^<"]*"|'[^<']*'))*\s*(/?)>`,
    String.raw`<!\[CDATA\[([^]*?)\]\]>`,
    "<!--[^]*?-->",
    String.raw`<\?[^]*?\?>`,
  ].join("|"),
  "y",
);

/** `path` is the names of an element and those around it, without prefixes. `text` follows its last child. */
type OnElement = (path: string, text: string) => void;

/** Reads XML in pieces, and holds only the token that it is in. It tells of each element as that ends. */
export class XmlReader {
  readonly #onElement: OnElement;
  readonly #open: { name: string; path: string }[] = [];
  #unread = "";
  #text = "";
  #hasEnded = false;

  constructor(onElement: OnElement) {
    this.#onElement = onElement;
  }

  /** False once the document cannot be well formed. */
  write(piece: string): boolean {
    const source = this.#unread + piece;
    let at = 0;
    for (;;) {
      TOKEN.lastIndex = at;
      const token = TOKEN.exec(source);
      if (!token) break;
      if (token[0].length > MAX_TOKEN_CHARS || !this.#take(token)) return false;
      at += token[0].length;
    }
    this.#unread = source.slice(at);
    return this.#unread.length <= MAX_TOKEN_CHARS;
  }

  get isWhole(): boolean {
    return this.#hasEnded && this.#unread.trim() === "";
  }

  #take([, text, closed, opened, isEmpty, literal]: RegExpExecArray): boolean {
    if (closed) return this.#close(closed);
    if (opened) return this.#begin(opened) && (!isEmpty || this.#close(opened));
    const more = literal ?? withCharacters(text ?? "");
    if (this.#open.length === 0) return more.trim() === "";
    this.#text += more;
    return this.#text.length <= MAX_TOKEN_CHARS;
  }

  #begin(name: string): boolean {
    this.#open.push({ name, path: `${this.#open.at(-1)?.path ?? ""}/${name.slice(name.indexOf(":") + 1)}` });
    this.#text = "";
    return !this.#hasEnded && this.#open.length <= MAX_DEPTH;
  }

  #close(name: string): boolean {
    const element = this.#open.pop();
    if (element?.name !== name) return false;
    this.#onElement(element.path, this.#text);
    this.#text = "";
    this.#hasEnded = this.#open.length === 0;
    return true;
  }
}

/** Named entities are left as they are, since none can be part of a date, a number or a wallet. */
function withCharacters(text: string): string {
  return text.replace(/&#(\d{1,4}|x[0-9a-fA-F]{1,4});/g, (_, code) =>
    String.fromCharCode(Number(`0${code}`)),
  );
}
