import * as z from "zod";
import type { ClientCodec } from "../dialects/codec.ts";
import { fail } from "../errors.ts";
import { type JsonObject, objectOrEmpty, objectsIn } from "../json/types.ts";
import type { Fault } from "./check.ts";
import { type Rules, readSchema } from "./schema.ts";

export const JsonCheckField = z.object({
  json_check: z
    .enum(["check", "repair"])
    .nullish()
    .describe("Checks the answer against response_format. repair also pays for one more try if it fails."),
});
export type JsonCheckMode = NonNullable<z.output<typeof JsonCheckField>["json_check"]>;

export function refuseCheck(reason: string): never {
  return fail("unsupported_request", `json_check: ${reason}`, { param: "json_check" });
}

/** A provider might ignore the field, and its answer would then pass for a checked one. */
export function refusingChecks(client: ClientCodec, reason: string): ClientCodec {
  return {
    ...client,
    parse: (json, headers) =>
      objectOrEmpty(json).json_check ? refuseCheck(reason) : client.parse(json, headers),
  };
}

/** What a chat request's answer must be. */
export function rulesOf({ response_format, n }: JsonObject): Rules {
  if (Number(n) > 1) refuseCheck("checks one answer. Leave out n.");
  const { type, json_schema } = objectOrEmpty(response_format);
  if (type === "json_object") return readSchema({ type: "object" });
  const { schema } = objectOrEmpty(json_schema);
  if (type === "json_schema" && schema) return readSchema(schema);
  return refuseCheck("needs a response_format of type json_object, or json_schema with its schema.");
}

interface Repair {
  answer: string;
  faults: Fault[];
  provider: string;
}

/** The same conversation at the same provider, with the answer that failed and what is wrong with it. */
export function repairOf(
  body: JsonObject,
  { answer, faults, provider }: Repair,
  schema: unknown,
): JsonObject {
  const complaint = [
    "Your answer does not fit the JSON Schema.",
    `The faults, as JSON, where each path is a JSON Pointer into your answer: ${JSON.stringify(faults)}`,
    // The provider may have been one that takes no response_format.
    `The schema: ${JSON.stringify(schema ?? { type: "object" })}`,
    "Give the corrected JSON alone, with no other text and no code fence.",
  ];
  return {
    ...body,
    provider: { ...objectOrEmpty(body.provider), only: [provider] },
    messages: [
      ...objectsIn(body.messages),
      { role: "assistant", content: answer },
      { role: "user", content: complaint.join("\n\n") },
    ],
  };
}
