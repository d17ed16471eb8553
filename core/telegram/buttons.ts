import type { InlineKeyboardButton } from "@grammyjs/types";

export type Button = InlineKeyboardButton.CallbackButton;

/** A message that is ready to send. */
export interface Reply {
  text: string;
  buttons?: Button[][];
  /** Others' words in it that are set as code, since Telegram makes any other command or URL tappable. */
  inert?: RegExp;
}

/** What a button asks for. Its presser can forge any of it, so it grants nothing. */
interface Wish {
  verb: string;
  subject: string;
}

/** The random end of a link's id. A button has only 64 bytes, of which an approval's id takes 36. */
const markOf = (linkId: string) => linkId.slice(-12);

export function button(linkId: string, text: string, verb: string, subject = ""): Button {
  return { text, callback_data: [markOf(linkId), verb, subject].join(":") };
}

/** Null for a button that was sent to another link. */
export function wishOf(linkId: string, data: string): Wish | null {
  const [mark, verb = "", subject = ""] = data.split(":");
  return mark === markOf(linkId) ? { verb, subject } : null;
}
