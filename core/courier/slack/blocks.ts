import type { InputBlock, KnownBlock, PlainTextElement, Button as SlackButton } from "@slack/types";
import { normalize } from "../../redaction/normalize.ts";
import type { Button, Card, FormField } from "../chat.ts";
import { escapeText, toMrkdwn } from "./mrkdwn.ts";

/** The first block's id carries the post's mark. Unlike metadata, it needs no scope and no registered schema. */
export const MARK_PREFIX = "waybill:";
export const FIELD_PREFIX = "field:";

const STYLES: Partial<Record<Button["action"], SlackButton["style"]>> = {
  approve: "primary",
  submit: "primary",
  deny: "danger",
};

function plain(text: string, limit: number): PlainTextElement {
  const shown = normalize(text).trim() || "…";
  const cut = shown.length > limit ? `${shown.slice(0, limit - 1).toWellFormed()}…` : shown;
  return { type: "plain_text", text: cut, emoji: false };
}

function buttonOf({ action, label, subject, choice }: Button): SlackButton {
  const action_id = choice === undefined ? action : `${action}:${choice}`;
  return { type: "button", action_id, text: plain(label, 75), value: subject, style: STYLES[action] };
}

function inputOf({ label, choices, multiple }: FormField, index: number): InputBlock {
  const options = choices.map((choice, value) => ({ text: plain(choice, 75), value: String(value) }));
  const id = { action_id: "value" };
  const element: InputBlock["element"] =
    options.length === 0
      ? { ...id, type: "plain_text_input", multiline: true }
      : { ...id, type: multiple ? "multi_static_select" : "static_select", options };
  return { type: "input", block_id: FIELD_PREFIX + index, label: plain(label, 2000), element };
}

function noteOf({ note = "", by }: Card): string {
  return escapeText(plain(note, 500).text) + (by ? ` <@${escapeText(by)}>` : "");
}

/** The arguments of `chat.postMessage` and `chat.update` that make a card. */
export function messageOf(card: Card, mark: string) {
  const pages = (card.pages ?? []).map(toMrkdwn);
  // Without `verbatim`, Slack would find mentions and links in the text by itself.
  const mrkdwn = (text: string) => ({ type: "mrkdwn", text, verbatim: true }) as const;
  const blocks: KnownBlock[] = [
    ...pages.map((page): KnownBlock => ({ type: "section", text: mrkdwn(page) })),
    ...(card.fields ?? []).map(inputOf),
  ];
  if (card.note) blocks.push({ type: "context", elements: [mrkdwn(noteOf(card))] });
  if (card.buttons?.length) blocks.push({ type: "actions", elements: card.buttons.map(buttonOf) });
  return {
    text: pages[0] ?? noteOf(card),
    blocks: blocks.map((block, index) => (index === 0 ? { ...block, block_id: MARK_PREFIX + mark } : block)),
    parse: "none",
  };
}
