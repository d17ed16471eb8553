import type { ClientCodec } from "../codec.ts";
import { EVENT_STREAM, sseComment } from "../sse.ts";
import { encodeReply, encodeStream } from "./encode-reply.ts";
import { labelled } from "./envelope.ts";
import { parseRequest } from "./parse.ts";
import { EventWriter } from "./writer.ts";

export const responsesClient: ClientCodec = {
  parse: parseRequest,
  encodeReply,
  encodeStream,
  writeReply: labelled,
  writeStream: (_request, label) => new EventWriter(label),
  streamType: EVENT_STREAM,
  // OpenAI's SDK throws on any event that comes before `response.created`.
  keepAlive: () => sseComment("keep-alive"),
};
