import {
  type Artifact,
  type Message,
  type Part,
  Role,
  type StreamResponse,
  type Task,
  TaskState,
  type TaskStatus,
} from "@a2a-js/sdk";
import canonicalize from "canonicalize";
import { objectOrEmpty } from "../../json/types.ts";
import { redactLine } from "../../redaction/text.ts";
import { MAX_ANSWER_CHARS } from "../limits.ts";
import { argsInWords, type Pause } from "../pauses.ts";
import { HITL_URI, pauseOf } from "./hitl.ts";

/** A task's artifacts gather over all its legs, each of which can show one answer's worth. */
const MAX_HELD_CHARS = 10 * MAX_ANSWER_CHARS;
const MAX_EMPTY_ARTIFACTS = 1000;
const STATUS_ARGUMENTS_CHARS = 200;

type Phase = "working" | "paused" | "completed" | "failed" | "rejected" | "cancelled";

const PHASES: Partial<Record<TaskState, Phase>> = {
  [TaskState.TASK_STATE_COMPLETED]: "completed",
  [TaskState.TASK_STATE_FAILED]: "failed",
  [TaskState.TASK_STATE_REJECTED]: "rejected",
  [TaskState.TASK_STATE_CANCELED]: "cancelled",
  [TaskState.TASK_STATE_INPUT_REQUIRED]: "paused",
  [TaskState.TASK_STATE_AUTH_REQUIRED]: "paused",
};

/** Agents report their tools' calls and results as data with a `name`. */
function toolIn({ content }: Part) {
  const data = objectOrEmpty(content?.$case === "data" && content.value);
  return typeof data.name === "string" && ("args" in data || "response" in data)
    ? { ...data, name: data.name, args: data.args }
    : null;
}

function wordsIn(parts: Part[] = []): string {
  return parts.map(({ content }) => (content?.$case === "text" ? content.value : "")).join("");
}

function resultIn(parts: Part[]): string {
  const shown = parts.map((part) => {
    const { content, filename } = part;
    if (!content || toolIn(part)) return "";
    if (content.$case === "text") return content.value;
    if (content.$case === "data") return `\n\`\`\`\n${JSON.stringify(content.value)}\n\`\`\`\n`;
    return `\n[File: ${filename || "unnamed"}] ${content.$case === "url" ? content.value : ""}\n`;
  });
  return shown.join("");
}

/** A task as its events and snapshots have shown it. It lives only in memory. */
export class TaskView {
  taskId = "";
  contextId = "";
  phase: Phase = "working";
  /** What the agent is doing now. */
  activity = "";
  #needsAuth = false;
  #said: Message | undefined;
  #artifacts = new Map<string, string>();
  #heldChars = 0;
  /** What it has said while working. Some agents give their whole answer that way. */
  #remarks = "";
  #received = new Set<string>();

  apply({ payload }: StreamResponse): void {
    if (!payload) return;
    this.contextId = payload.value.contextId || this.contextId;
    if (payload.$case === "task") this.#restart(payload.value);
    else if (payload.$case === "message") this.#hear(payload.value);
    else {
      this.taskId = payload.value.taskId || this.taskId;
      if (payload.$case === "statusUpdate") this.#move(payload.value.status);
      else if (payload.value.artifact) this.#add(payload.value.artifact, payload.value.append);
    }
  }

  hasReceived(messageId: string): boolean {
    return this.#received.has(messageId);
  }

  get artifacts(): string {
    return [...this.#artifacts.values()].filter(Boolean).join("\n\n");
  }

  /** All that there is to show, but for the first `shownChars` of the artifacts. */
  text(shownChars: number): string {
    const result = this.artifacts.slice(shownChars);
    if (this.phase === "working" || this.phase === "paused") return result;
    const last = resultIn(this.#said?.parts ?? []).trim();
    return (result.includes(last) ? result : `${result.trimEnd()}\n\n${last}`).trim() || this.#remarks.trim();
  }

  /** `identity` is all of the request, unredacted, so that no two that differ can pass for each other. */
  get pause(): { pause: Pause; identity: string } {
    const [payload, text] = [this.#said?.metadata?.[HITL_URI], wordsIn(this.#said?.parts)];
    const request = payload ?? [this.#said?.messageId, this.#said?.parts.map(({ content }) => content)];
    // RFC 8785 has no form for half a surrogate pair, so those and backslashes are escaped once more.
    const escaped = JSON.stringify([this.taskId, request]).replace(/\\(?:\\|u(?=d))/g, (found) =>
      JSON.stringify(found).slice(1, -1),
    );
    const asked = pauseOf(payload, text);
    const pause = asked.kind === "question" && this.#needsAuth ? { ...asked, mayGoOn: true } : asked;
    return { pause, identity: canonicalize(JSON.parse(escaped)) ?? "" };
  }

  #restart({ id, status, artifacts, history }: Task): void {
    this.taskId = id;
    this.#artifacts.clear();
    this.#heldChars = 0;
    for (const artifact of artifacts ?? []) this.#add(artifact, false);
    this.#move(status);
    const messages = history ?? [];
    this.#received = new Set(messages.map(({ messageId }) => messageId));
    const sinceOurs = messages.slice(messages.findLastIndex(({ role }) => role === Role.ROLE_USER) + 1);
    this.#remarks = "";
    for (const { parts } of sinceOurs) this.#remark(wordsIn(parts));
  }

  /** A message is the whole answer, unless its task goes on after it. */
  #hear(message: Message): void {
    this.#remark(wordsIn(message.parts));
    this.#said = message;
    this.phase = "completed";
  }

  #move(status: TaskStatus | undefined): void {
    this.phase = (status && PHASES[status.state]) ?? "working";
    this.#said = status?.message;
    this.#needsAuth = status?.state === TaskState.TASK_STATE_AUTH_REQUIRED;
    if (this.phase !== "working") return;
    const parts = status?.message?.parts ?? [];
    this.#remark(wordsIn(parts));
    this.activity = redactLine(wordsIn(parts)) || this.activity;
    this.#noteTool(parts);
  }

  #remark(words: string): void {
    // They are either whole sentences, or pieces of one text that may end inside a word.
    const gap = /[.!?…]/.test(this.#remarks.slice(-1)) && /^\p{Lu}\p{Ll}* /u.test(words) ? "\n" : "";
    if (this.#remarks.length <= MAX_ANSWER_CHARS) this.#remarks += gap + words;
  }

  #noteTool(parts: Part[]): void {
    const tool = parts.map(toolIn).findLast((one) => one?.args !== undefined);
    if (tool)
      this.activity = `Using ${redactLine(tool.name)} ${argsInWords(tool.args, STATUS_ARGUMENTS_CHARS)}`;
  }

  #add({ artifactId, parts }: Artifact, append: boolean): void {
    this.#noteTool(parts);
    const was = this.#artifacts.get(artifactId) ?? "";
    if (!append) this.#heldChars -= was.length;
    const added = resultIn(parts).slice(0, MAX_HELD_CHARS - this.#heldChars);
    this.#heldChars += added.length;
    // An empty one keeps its place, as it will in a snapshot.
    if (was || added || this.#artifacts.size < MAX_EMPTY_ARTIFACTS)
      this.#artifacts.set(artifactId, append ? was + added : added);
  }
}
