import type { ComponentChildren, ComponentType } from "preact";
import { type Api, ApiError, type DataOf } from "../../api/client.ts";

export type Leg = DataOf<"POST /api/v1/rag">["legs"][number];

/** What every tool's form has, besides its own fields. */
export interface Common {
  max_tokens?: number;
  headers: Record<string, string>;
  signal: AbortSignal;
}

export interface Tool {
  title: string;
  does: string;
  Fields: ComponentType;
  run(api: Api, fields: FormData, common: Common): Promise<{ view: ComponentChildren; legs: Leg[] }>;
}

/** A request that takes over ten seconds has status 200, whatever its end. */
export function dataIn<Data>(reply: { data: Data; error?: ApiError }): Data {
  if (!reply.error) return reply.data;
  throw new ApiError(200, reply.error.type, reply.error.message, reply.error.metadata);
}
