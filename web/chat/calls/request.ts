import type { BodyOf } from "../../api/client.ts";
import { byId } from "../history/chat.ts";
import type { Chat, Reply, Turn } from "../history/shapes.ts";

export type Request = BodyOf<"POST /api/v1/chat/completions"> & { model: string };
type Message = Request["messages"][number];

const CONTINUE = "Continue from exactly where you stopped. Do not repeat anything, and add no introduction.";

/**
 * The request for one model's reply to the last turn of a path. If that reply has begun, it asks for the rest.
 * `instructions` are those of the chat's folder.
 */
export function requestFor(chat: Chat, path: Turn[], reply: Reply, instructions = ""): Request {
  const column = path.at(-1)?.replyIds.indexOf(reply.id) ?? 0;
  const system = [instructions, chat.settings.system].filter(Boolean).join("\n\n");
  const messages = path.flatMap((turn): Message[] => {
    const said = turn === path.at(-1) ? reply.text : ownReply(chat, turn, reply.model, column)?.text;
    return [questionOf(chat, turn), ...(said ? [{ role: "assistant" as const, content: said }] : [])];
  });
  if (system) messages.unshift({ role: "system", content: system });
  if (reply.text) messages.push({ role: "user", content: CONTINUE });
  const { lane } = chat.settings;
  return { model: reply.model, messages, ...(lane !== "public" && { provider: { lane } }) };
}

/** Side by side, each model is shown its own earlier replies where it has any. */
function ownReply(chat: Chat, turn: Turn, model: string, column: number): Reply | undefined {
  const replies = byId(chat.replies, turn.replyIds);
  const choices = [replies[column], ...replies].filter((reply) => reply?.text);
  return choices.find((reply) => reply?.model === model) ?? choices[0];
}

function questionOf(chat: Chat, { text, pictureIds }: Turn): Message {
  const images = byId(chat.pictures, pictureIds).map(({ url }) => ({
    type: "image_url",
    image_url: { url },
  }));
  const parts = [...(text ? [{ type: "text", text }] : []), ...images];
  return { role: "user", content: images.length > 0 ? parts : text };
}
