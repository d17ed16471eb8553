import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../time.ts";

// These three are the Bot API's own.
export const MAX_MESSAGE_CHARS = 4096;
export const MAX_TOAST_CHARS = 200;
/** Telegram gives up on an update after 24 hours. */
export const UPDATE_LIFE_MS = 25 * HOUR_MS;

/** Telegram waits 60 seconds for a webhook's reply, and then sends the update again. */
const MAX_WAIT_MS = 45 * SECOND_MS;
/** Work may outlive a reply by 30 seconds. A model has this much of that, and the rest is for sending its answer. */
export const OVERTIME_MS = 20 * SECOND_MS;
export const MAX_ANSWER_S = (MAX_WAIT_MS + OVERTIME_MS) / SECOND_MS;

export const CODE_LIFE_MS = 10 * MINUTE_MS;
export const IDLE_KEY_LIFE_MS = 90 * DAY_MS;
export const MAX_LINKS = 100;
export const UPDATES_A_MINUTE = 60;
export const CODES_A_MINUTE = 5;
export const MAX_PHOTO_BYTES = 8 * 1024 * 1024;
export const MAX_ANSWER_CHARS = 32_000;
/** Of agents or models, in one message. */
export const MAX_LISTED = 30;
