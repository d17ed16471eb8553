import { Buffer } from "node:buffer";
import { fail } from "../../core/errors.ts";
import { stripJpeg } from "../../core/telegram/jpeg.ts";
import { MAX_PHOTO_BYTES } from "../../core/telegram/limits.ts";
import type { Message } from "../../core/telegram/update.ts";
import type { Bot } from "./bot.ts";

const LIMIT = `${MAX_PHOTO_BYTES / 1024 / 1024} MB`;

/** A message's picture as a data URL, without its metadata. Null if it has none. */
export async function pictureOf(bot: Bot, { photo, document }: Message): Promise<string | null> {
  if (document && document.mime_type !== "image/jpeg")
    fail(
      "unsupported_request",
      "The only files that can go to a model are JPEGs. Send a picture as a photo.",
    );
  const largestFirst = document
    ? [document]
    : photo?.toSorted((a, b) => b.width * b.height - a.width * a.height);
  if (!largestFirst) return null;
  const file =
    largestFirst.find(({ file_size = 0 }) => file_size <= MAX_PHOTO_BYTES) ??
    fail("body_too_large", `That picture is over ${LIMIT}. Send a smaller one.`);
  const bytes =
    (await bot.download(file.file_id, MAX_PHOTO_BYTES)) ??
    fail(
      "telegram_error",
      `That picture could not be fetched from Telegram, or is over ${LIMIT}. Send it again.`,
    );
  const clean =
    stripJpeg(bytes) ??
    fail(
      "invalid_request",
      "That picture is not a whole JPEG, so its metadata cannot be removed. It was not sent on.",
    );
  return `data:image/jpeg;base64,${Buffer.from(clean).toString("base64")}`;
}
