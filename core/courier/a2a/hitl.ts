import * as z from "zod";
import type { Pause, PauseAnswer } from "../pauses.ts";

// A2A itself has only a pause with some text. This extension, which kagent defines, adds choices and
// tool approvals. Each payload is in a message's metadata, under the extension's URI.

export const HITL_URI = "https://kagent.dev/extensions/hitl/v1";

const Id = z.string().min(1).max(500);
const Tools = z
  .array(z.object({ id: Id, name: z.string(), args: z.unknown().optional() }))
  .min(1)
  .max(50);

const Request = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("tool_approval_request"),
    hint: z.string().nullish(),
    tools: Tools,
    nested: z.object({ tools: Tools }).nullish(),
  }),
  z.object({
    type: z.literal("ask_user_request"),
    id: Id,
    questions: z
      .array(
        z.object({
          question: z.string(),
          choices: z.array(z.string().max(1000)).max(100).nullish(),
          multiple: z.boolean().nullish(),
        }),
      )
      .min(1)
      .max(10),
  }),
]);

/** Anything that is not a request of the extension's is a plain question. */
export function pauseOf(payload: unknown, text: string): Pause {
  const { data: request } = Request.safeParse(payload);
  if (!request) {
    const question = { text: text || "The agent needs more from you.", choices: [], multiple: false };
    return { kind: "question", hint: "", requestId: null, questions: [question] };
  }
  if (request.type === "tool_approval_request") {
    const tools = (request.nested ?? request).tools.map(({ id, name, args }) => ({ id, name, args }));
    return { kind: "tools", hint: request.hint || text || "The agent asks to use these tools.", tools };
  }
  const questions = request.questions.map(({ question, choices, multiple }) => ({
    text: question,
    choices: choices ?? [],
    multiple: multiple ?? false,
  }));
  return { kind: "question", hint: "", requestId: request.id, questions };
}

export function responseTo(pause: Pause, answer: PauseAnswer): { text: string; payload?: object } {
  if (typeof answer === "boolean") {
    const approvals = pause.kind === "tools" ? pause.tools.map(({ id }) => ({ id, approved: answer })) : [];
    return { text: answer ? "Approved." : "Denied.", payload: { type: "tool_approval_response", approvals } };
  }
  const text = answer.map((chosen) => chosen.join(", ")).join("\n");
  if (pause.kind !== "question" || pause.requestId === null) return { text };
  const answers = answer.map((chosen) => ({ answer: chosen }));
  return { text, payload: { type: "ask_user_response", id: pause.requestId, answers } };
}
