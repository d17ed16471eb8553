import { fail } from "../../core/errors.ts";
import type { Context } from "../context.ts";
import { keyring } from "../keyring/keyring.ts";
import { describeError, log } from "../log.ts";
import { withRetries } from "../objects.ts";
import type { Address, DeskApi, ThreadApi } from "./api.ts";

/** 128 bits of a keyed digest, in hex. The platform keeps objects' names, so they must stand for nothing. */
export async function courierDigest(ctx: Context, ...parts: string[]): Promise<string> {
  return (await keyring.get(ctx)).digest("courier", ...parts).slice(0, 32);
}

export async function addressOf(
  ctx: Context,
  connection: string,
  channel: string,
  thread: string,
): Promise<Address> {
  return { id: await courierDigest(ctx, "thread", connection, channel, thread), connection, channel, thread };
}

export function askThread<Value>(ctx: Context, id: string, question: (thread: ThreadApi) => Promise<Value>) {
  return ask("Thread", () => question(ctx.env.THREADS.getByName(id)));
}

export async function askDesk<Value>(
  ctx: Context,
  { connection, channel }: Pick<Address, "connection" | "channel">,
  question: (desk: DeskApi) => Promise<Value>,
) {
  const name = await courierDigest(ctx, "desk", connection, channel);
  return ask("Desk", () => question(ctx.env.DESKS.getByName(name)));
}

async function ask<Value>(object: string, question: () => Promise<Value>): Promise<Value> {
  try {
    return await withRetries(question);
  } catch (error) {
    log("object_failed", { object, ...describeError(error) });
    return unavailable();
  }
}

export function unavailable(): never {
  return fail("courier_unavailable", "The courier could not store this in time. Send it again.", {
    retryAfter: "1",
  });
}

/** For an object's methods. The runtime logs what one throws, and an error may quote what was being stored. */
export async function quietly<Value>(object: string, work: () => Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    log("object_failed", { object, ...describeError(error) });
    throw new Error("the object failed");
  }
}
