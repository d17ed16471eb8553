import type { Context } from "./context.ts";

/** The platform stops a request whose caller has left. This keeps it going until `work` has ended, however it ends. */
export function toTheEnd<Value>(ctx: Context, task: string, work: Promise<Value>): Promise<Value> {
  ctx.background(task, Promise.allSettled([work]));
  return work;
}
