import { JsonEnd } from "../json/end.ts";
import { MAX_REPLY_BYTES } from "../limits.ts";
import type { Screen } from "./screen.ts";
import { type Run, TextRun } from "./text-run.ts";
import type { Reader } from "./walk.ts";

/** `content` is the answer proper, which is JSON if the request asked for that. */
export type RunKind = "text" | "json" | "content";

/** What a run weighs besides its text, while it is kept. An empty field can open and end one in every event. */
const RUN_CHARS = 1000;

/** JSON waits until it is whole, since only then can it be read, and written again so that it parses. */
class JsonRun implements Run {
  readonly #screen: Screen;
  readonly #json = new JsonEnd();
  #held = "";
  /** For what follows the JSON, or stands where it should have. */
  #rest: TextRun | undefined;
  #hasBegun = false;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  push(piece: string): string {
    if (this.#rest) return this.#rest.push(piece);
    for (let at = 0; at < piece.length; at++) {
      const char = piece.charAt(at);
      this.#hasBegun ||= char === "{" || char === "[";
      this.#json.read(char);
      const isText = !this.#hasBegun && /\S/.test(char);
      if (!isText && !this.#json.isReached) continue;
      this.#rest = new TextRun(this.#screen);
      const read = this.#take() + piece.slice(0, at + 1);
      return (
        (isText ? this.#rest.push(read) : this.#screen.json(read)) + this.#rest.push(piece.slice(at + 1))
      );
    }
    this.#held += piece;
    return "";
  }

  end(): string {
    return this.#rest ? this.#rest.end() : this.#screen.text(this.#take());
  }

  #take(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }
}

interface OpenRun<Place> {
  run: Run;
  place: Place;
}

/** The runs of one answer. `Place` is what a dialect needs in order to send the rest of one. */
export class Runs<Place> {
  /** For what comes whole. It gives what the same text, streamed, would. */
  readonly whole: Reader;
  readonly #screen: Screen;
  readonly #wantsJson: boolean;
  readonly #open = new Map<string, OpenRun<Place>>();
  readonly #redacted = new Set<string>();
  #chars = 0;

  constructor(screen: Screen, wantsJson: boolean) {
    this.#screen = screen;
    this.#wantsJson = wantsJson;
    const through = (kind: RunKind) => (text: string) => {
      const run = this.#newRun(kind);
      return run.push(text) + run.end();
    };
    this.whole = { text: through("content"), json: through("json"), value: (value) => screen.value(value) };
  }

  push(key: string, kind: RunKind, place: Place, piece: string): string {
    this.#chars += piece.length;
    if (this.#chars + (this.#open.size + this.#redacted.size) * RUN_CHARS > MAX_REPLY_BYTES)
      throw new RangeError("the reply is too large to screen");
    const open = this.#open.get(key) ?? { run: this.#newRun(kind), place };
    this.#open.set(key, open);
    return this.#noting(key, () => open.run.push(piece));
  }

  /** Ends a run, and gives what it still held. */
  end(key: string): string {
    const open = this.#open.get(key);
    this.#open.delete(key);
    return open ? this.#noting(key, () => open.run.end()) : "";
  }

  /** Ends the runs at some places, oldest first, and gives those that still held something. */
  endWhere(isEnded: (place: Place) => boolean): { place: Place; text: string }[] {
    return [...this.#open]
      .filter(([, { place }]) => isEnded(place))
      .map(([key, { place }]) => ({ place, text: this.end(key) }))
      .filter(({ text }) => text !== "");
  }

  wasRedacted(key: string): boolean {
    return this.#redacted.has(key);
  }

  #noting(key: string, read: () => string): string {
    const before = this.#screen.redactions;
    const shown = read();
    if (this.#screen.redactions > before) this.#redacted.add(key);
    return shown;
  }

  #newRun(kind: RunKind): Run {
    const isJson = kind === "json" || (kind === "content" && this.#wantsJson);
    return isJson ? new JsonRun(this.#screen) : new TextRun(this.#screen);
  }
}
