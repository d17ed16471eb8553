import type { Action } from "./chat.ts";

const [UNRATED, UNASKED] = ["This message can no longer be rated.", "This question is gone."];

/** What a person is told whose button is about something that is no longer kept. */
export const GONE: Record<Action, string> = {
  stop: "That has already ended.",
  useful: UNRATED,
  not_useful: UNRATED,
  approve: UNASKED,
  deny: UNASKED,
  choose: UNASKED,
  submit: UNASKED,
};

export const EXPIRED = "This conversation has expired. Mention me in a new thread to start another.";
