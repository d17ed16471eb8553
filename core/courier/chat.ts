// What the courier knows of a chat platform. Ids are the platform's, and a channel's messages sort by theirs.

export interface Place {
  channel: string;
  /** The id of its first message. Null for the channel itself. */
  thread: string | null;
}

/** A message's text in the parts that an alert may have. A person's has only `text`. */
export interface Wording {
  title: string;
  text: string;
  link: string;
  footer: string;
}

export interface Said extends Wording {
  id: string;
  /** A person's id, or a bot's. */
  author: string;
  by: "person" | "bot" | "us";
  /** What we marked it with, if we posted it. */
  mark: string | null;
  mentionsUs: boolean;
}

export interface Heard extends Said {
  channel: string;
  /** Its own id, if it starts a thread. */
  thread: string;
}

export const ACTIONS = ["stop", "useful", "not_useful", "approve", "deny", "choose", "submit"] as const;
export type Action = (typeof ACTIONS)[number];

/** By field: the indexes of the choices, or what was typed. */
export type Inputs = (number[] | string)[];

export interface Press {
  /** The same when the platform sends it again. */
  id: string;
  channel: string;
  thread: string;
  user: string;
  action: Action;
  /** The turn or the interaction that the button is about. */
  subject: string;
  inputs: Inputs;
}

export interface Button {
  action: Action;
  label: string;
  subject: string;
  /** For `choose`. */
  choice?: number;
}

/** Without choices it takes text. */
export interface FormField {
  label: string;
  choices: string[];
  multiple: boolean;
}

/** A message of ours. None of its text can mention anyone, whoever wrote it. */
export interface Card {
  /** Markdown, a page to each. */
  pages?: string[];
  fields?: FormField[];
  /** Plain small print. */
  note?: string;
  /** The person whose name follows the note. */
  by?: string;
  buttons?: Button[];
}
