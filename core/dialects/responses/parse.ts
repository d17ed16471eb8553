import type { Modality, ModelRequest } from "../../calls/request.ts";
import { fail } from "../../errors.ts";
import { type JsonObject, nonEmptyString, objectOrEmpty, objectsIn } from "../../json/types.ts";
import { validate } from "../../json/validate.ts";
import { describeRequest, mediaAmong, type PromptShape, promptBytes } from "../describe.ts";
import { parametersInUse } from "../openai/parameters.ts";
import { decodeRequest } from "./decode-request.ts";
import { ResponsesRequest } from "./schemas.ts";
import { declaredTools, isHosted } from "./tools.ts";

const PART_MODALITIES = new Map<unknown, Modality>([
  ["input_image", "image"],
  ["computer_screenshot", "image"],
  ["input_file", "file"],
  ["input_audio", "audio"],
  ["input_video", "video"],
]);

const MEDIA_FIELDS = ["image_url", "file_data", "video_url", "input_audio"];

const RESEND = "Send the whole conversation in `input`, with the output items of earlier responses.";

/** The fields that need a server to remember something, each with what to do instead. */
const STATEFUL = {
  previous_response_id: RESEND,
  conversation: RESEND,
  background: "Leave it out, and set `stream` to follow a long answer.",
  prompt: "Send the prompt's text in `instructions` and `input`.",
};

export function parseRequest(json: unknown): ModelRequest {
  const body = json as JsonObject;
  // First, since a request that leans on stored text often has no `input`.
  refuseStateful(objectOrEmpty(json));
  const request = validate(ResponsesRequest, body);
  const items = objectsIn(body.input);
  const parts = items.flatMap(({ content, output }) => objectsIn([content, output].flat()));
  return describeRequest({
    routing: request,
    dialect: "responses",
    operation: "chat",
    stream: request.stream ?? false,
    parameters: parametersOf(body),
    fieldNames: { response_format: "text.format", verbosity: "text.verbosity" },
    media: mediaAmong(parts, PART_MODALITIES),
    size: { promptBytes: promptBytes(body, shapeOf(parts)), outputLimit: request.max_output_tokens ?? null },
    conversation: nonEmptyString(request.prompt_cache_key) ?? nonEmptyString(body.input) ?? opening(items),
    body,
    parse: parseRequest,
    decode: () => decodeRequest(body),
  });
}

function shapeOf(parts: JsonObject[]): PromptShape {
  const media = new Set(parts.filter(({ type }) => PART_MODALITIES.has(type)));
  return {
    textFields: ["input", "instructions"],
    isMedia: (part, field) => media.has(part) && MEDIA_FIELDS.includes(field),
  };
}

function refuseStateful(body: JsonObject): void {
  for (const [field, remedy] of Object.entries(STATEFUL)) {
    if (body[field]) refuse(field, remedy);
  }
  const at = Array.isArray(body.input) ? body.input.map(objectOrEmpty).findIndex(isReference) : -1;
  if (at < 0) return;
  refuse(
    `input[${at}]`,
    "Send the item itself, not a reference to it. The AI SDK does so with `providerOptions: { openai: { store: false } }`.",
  );
}

function isReference({ type, role, id }: JsonObject): boolean {
  return type === "item_reference" || Boolean(id && !type && !role);
}

function refuse(param: string, remedy: string): never {
  const message = `${param}: is not supported, because this gateway keeps no prompts or answers. ${remedy}`;
  return fail("unsupported_request", message, { param });
}

/** Most have the names that they have in a chat request. */
function parametersOf(body: JsonObject): string[] {
  const tools = declaredTools(body);
  const { format = null, verbosity = null } = objectOrEmpty(body.text);
  const names = parametersInUse({
    ...body,
    tools: tools.filter((tool) => !isHosted(tool)),
    response_format: objectOrEmpty(format).type === "text" ? null : format,
    verbosity,
  });
  return tools.some(isHosted) ? [...names, "server_tools"] : names;
}

/** The first user message is there from the first turn on, and differs between conversations. */
function opening(items: JsonObject[]): string | undefined {
  const content = items.find(({ role }) => role === "user")?.content;
  return nonEmptyString(objectsIn(content).find(({ type }) => type === "input_text")?.text ?? content);
}
