/** Words from a gateway or a file may hold a terminal's control codes. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}
