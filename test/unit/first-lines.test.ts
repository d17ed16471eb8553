import { expect, test } from "vitest";
import { firstLines } from "../../web/console/batches/lines.ts";

function inPieces(text, size, after = (controller) => controller.close()) {
  const bytes = new TextEncoder().encode(text);
  let at = 0;
  return new ReadableStream({
    pull(controller) {
      if (at >= bytes.length) return after(controller);
      controller.enqueue(bytes.slice(at, at + size));
      at += size;
    },
  });
}

test("the lines are the same wherever the bytes are cut, with a BOM, CRLF, blank lines and no last line end", async () => {
  for (let size = 1; size <= 24; size++)
    expect(await firstLines(inPieces("\uFEFF\r\none é\r\n\n \ntwo\nthree", size), 9)).toEqual([
      "one é",
      "two",
      "three",
    ]);
  expect(await firstLines(inPieces("", 1), 1)).toEqual([]);
});

test("it stops at the lines asked for, though the file never ends", async () => {
  const stall = () => new Promise(() => {});
  expect(await firstLines(inPieces("a\nb\nc\n", 6, stall), 2)).toEqual(["a", "b"]);
});
