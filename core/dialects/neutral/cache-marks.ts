import * as z from "zod";
import type { CacheMark } from "./task.ts";

/** Anything in a request that can carry Anthropic's mark, which OpenRouter takes in OpenAI's dialects too. */
export const Cached = z.object({ cache_control: z.looseObject({}).nullish() });

export function cacheOf({ cache_control }: z.output<typeof Cached>): { cache?: CacheMark } {
  return cache_control ? { cache: cache_control } : {};
}
