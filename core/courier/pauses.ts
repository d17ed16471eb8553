import { redactArguments } from "../redaction/arguments.ts";
import { redactField, redactFreeText, redactLine, redactText, TRUNCATED } from "../redaction/text.ts";
import type { Action, Button, Card, Inputs } from "./chat.ts";

interface Question {
  text: string;
  /** As the agent gave them, since it gets them back. None means that any text will do. */
  choices: string[];
  multiple: boolean;
}

/** Why a turn waits for a person. */
export type Pause = Request & { hint: string };

type Request =
  /** With `mayGoOn`, the agent may get what it needs elsewhere, such as a sign-in, and want no answer. */
  | { kind: "question"; requestId: string | null; questions: Question[]; mayGoOn?: boolean }
  | { kind: "tools"; tools: { id: string; name: string; args: unknown }[] }
  /** One of the gateway's own approvals. An agent with chosen approvers leaves it to them. */
  | { kind: "rulebook"; approvalId: string; expiresAt: number; isAnswerable: boolean }
  /** Nobody knows whether the agent has the turn. */
  | { kind: "resend" };

/** For each question, what was chosen or typed; or else yes or no. */
export type PauseAnswer = string[][] | boolean;

export type PauseState = "pending" | "answered" | "timed_out" | "cancelled";

const MAX_CHOICE_BUTTONS = 10;
/** For all of a request's tools. It is more than a prompt shows, so arguments are cut only in one that is cut. */
const MAX_ARGUMENTS_CHARS = 9000;

export const UNAPPROVABLE = "This is too long to show whole, so it cannot be approved here.";

/** What is stored is no more than what is shown. The ids and choices that go back to the agent stay whole. */
export function redactPause(pause: Pause): Pause {
  const hint = redactFreeText(pause.hint);
  if (pause.kind === "question")
    return {
      ...pause,
      hint,
      questions: pause.questions.map((one) => ({ ...one, text: redactFreeText(one.text) })),
    };
  if (pause.kind !== "tools") return { ...pause, hint };
  let room = MAX_ARGUMENTS_CHARS;
  const tools = pause.tools.map(({ id, name, args }) => {
    const words = argsInWords(args, Math.max(room, 0));
    room -= words.length;
    return { id, name: redactLine(name), args: words };
  });
  return { ...pause, hint, tools };
}

/**
 * Each value is redacted by itself, since in the JSON a secret would run on over the arguments after it.
 * Backticks are escaped as JSON allows, so that arguments cannot end the code block that shows them.
 */
export function argsInWords(args: unknown, maxChars: number): string {
  let renamed = 0;
  // A name that redaction has changed could otherwise take another's place.
  const key = (name: string) => (redactText(name) === name ? name : `${redactText(name)} (${++renamed})`);
  const json = JSON.stringify(redactArguments(args ?? {}, key)).replaceAll("`", "\\u0060");
  return json.length > maxChars ? json.slice(0, maxChars).toWellFormed() + TRUNCATED : json;
}

/** Whether a reply in the thread answers it. */
export function takesText(pause: Pause): boolean {
  return (
    pause.kind === "question" && pause.questions.length === 1 && pause.questions[0]?.choices.length === 0
  );
}

/** Null if it is no whole answer to this pause. */
export function answerOf(pause: Pause, action: Action, inputs: Inputs): PauseAnswer | null {
  if (pause.kind !== "question")
    return action === "approve" || action === "deny" ? action === "approve" : null;
  const answers = pause.questions.map(({ choices, multiple }, index) => {
    const input = inputs[index] ?? [];
    if (typeof input === "string") return choices.length === 0 && input.trim() !== "" ? [input] : [];
    const chosen = [...new Set(input)].flatMap((choice) => choices[choice] ?? []);
    return multiple || chosen.length === 1 ? chosen : [];
  });
  return answers.every((answer) => answer.length > 0) ? answers : null;
}

/** A fence ahead of a tool's arguments would have them read as markup. */
const unfenced = (text: string) => text.replaceAll("```", "'''");

/** In Markdown. `pause` has been redacted. */
export function pauseInWords(pause: Pause): string {
  const lines = [pause.kind === "tools" ? unfenced(pause.hint) : pause.hint];
  if (pause.kind === "tools")
    lines.push(...pause.tools.map(({ name, args }) => `**${unfenced(name)}**\n\`\`\`\n${args}\n\`\`\``));
  if (pause.kind === "question") {
    const isOne = pause.questions.length === 1;
    for (const [index, { text, choices }] of pause.questions.entries()) {
      const list = choices.map((choice) => `\n- ${redactLine(choice)}`).join("");
      lines.push(`${isOne ? "" : `${index + 1}. `}${text}${list}`);
    }
  }
  return lines.filter(Boolean).join("\n\n");
}

/** The controls of a prompt that is still open. */
export function controlsOf(pause: Pause, subject: string, stop: Button, isApprovable = true): Card {
  if (!isApprovable)
    return { note: UNAPPROVABLE, buttons: [{ action: "deny", label: "Deny", subject }, stop] };
  if (pause.kind === "rulebook" && !pause.isAnswerable)
    return { note: "This key has chosen approvers, who answer in Waybill.", buttons: [stop] };
  if (pause.kind !== "question") {
    const [yes, no] = pause.kind === "resend" ? ["Send it again", "Leave it"] : ["Approve", "Deny"];
    const buttons: Button[] = [
      { action: "approve", label: yes, subject },
      { action: "deny", label: no, subject },
    ];
    return { buttons: pause.kind === "tools" ? [...buttons, stop] : buttons };
  }
  if (takesText(pause)) return { note: "Reply in this thread to answer.", buttons: [stop] };

  const fields = pause.questions.map(({ text, choices, multiple }) => ({
    label: text,
    choices: choices.map(redactLine),
    multiple,
  }));
  const [only] = fields;
  if (!only || fields.length > 1 || only.multiple || only.choices.length > MAX_CHOICE_BUTTONS)
    return { fields, buttons: [{ action: "submit", label: "Answer", subject }, stop] };
  return {
    buttons: [
      ...only.choices.map((label, choice): Button => ({ action: "choose", label, subject, choice })),
      stop,
    ],
  };
}

/** The small print of a prompt that has ended. A name follows it, if a person ended it. */
export function outcomeInWords(state: PauseState, answer: PauseAnswer | null, by: string | null): string {
  if (state === "timed_out") return "Nobody answered in time, so the task was cancelled.";
  if (state === "cancelled") return by ? "Stopped by" : "This is closed.";
  if (answer === null) return "The agent has gone on.";
  if (typeof answer === "boolean") return `${answer ? "Approved" : "Denied"} ${by ? "by" : "in Waybill."}`;
  return `Answered “${redactField(redactLine(answer.flat().join(", ")), 1200)}” by`;
}
