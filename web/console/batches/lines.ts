/** The first lines of a file that are not blank. It reads no further, since the file may be very large. */
export async function firstLines(
  bytes: ReadableStream<Uint8Array<ArrayBuffer>>,
  most: number,
): Promise<string[]> {
  const reader = bytes.pipeThrough(new TextDecoderStream()).getReader();
  const lines: string[] = [];
  let rest = "";
  while (lines.length < most) {
    const { done, value = "\n" } = await reader.read();
    const [first = "", ...others] = value.split("\n");
    const pieces = [rest + first, ...others];
    rest = pieces.pop() ?? "";
    for (const piece of pieces) if (piece.trim()) lines.push(piece.trim());
    if (done) break;
  }
  await reader.cancel();
  return lines.slice(0, most);
}
