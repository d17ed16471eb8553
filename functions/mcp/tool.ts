import type { z } from "zod";
import type { Arrival } from "../../core/lanes/lanes.ts";
import type { Context } from "../../services/context.ts";
import type { AuthorizedKey } from "../route.ts";

/** The request that a tool is called in. */
export interface Visit {
  ctx: Context;
  caller: AuthorizedKey;
  headers: Record<string, string>;
  arrival: Arrival;
  signal: AbortSignal;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  name: string;
  /** For the model that chooses among them. */
  description: string;
  effect: "none" | "recorded" | "charged";
  input: Input;
  output: Output;
  run(args: z.output<Input>, visit: Visit): Promise<z.input<Output>>;
}

export function tool<Input extends z.ZodObject, Output extends z.ZodObject>(
  declared: Tool<Input, Output>,
): Tool {
  return declared as Tool;
}
