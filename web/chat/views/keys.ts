/** A key that an input method takes. Safari ends the composition first, and tells it only by the key code. */
const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

export const isKey = (event: KeyboardEvent, key: "Enter" | "Escape") =>
  event.key === key && !isComposing(event);

/** A touch keyboard has no Shift+Enter, so there Enter starts a new line. */
export const isSendKey = (event: KeyboardEvent) =>
  isKey(event, "Enter") && !event.shiftKey && !matchMedia("(pointer: coarse)").matches;
