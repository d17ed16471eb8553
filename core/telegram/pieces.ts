import { MAX_MESSAGE_CHARS } from "./limits.ts";

/** A text as messages that Telegram takes: cut at a line or a word where one is near, and never inside a character. */
export function piecesOf(text: string, limit = MAX_MESSAGE_CHARS): string[] {
  const pieces: string[] = [];
  for (let at = 0; at < text.length; ) {
    const window = text.slice(at, at + limit);
    const piece = at + limit >= text.length ? window : window.slice(0, cutOf(window));
    pieces.push(piece);
    at += piece.length;
  }
  return pieces.filter((piece) => piece.trim() !== "");
}

function cutOf(window: string): number {
  const gaps = ["\n", " "].map((gap) => window.lastIndexOf(gap) + 1);
  const endsInHalf = /[\ud800-\udbff]/.test(window.slice(-1));
  return gaps.find((after) => after > window.length / 2) ?? window.length - (endsInHalf ? 1 : 0);
}
