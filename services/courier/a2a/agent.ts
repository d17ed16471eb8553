import { TaskState } from "@a2a-js/sdk";
import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import { MINUTE_MS, SECOND_MS } from "../../../core/time.ts";
import type { Context } from "../../context.ts";
import { keyring } from "../../keyring/keyring.ts";
import { describeError, log } from "../../log.ts";
import { withDeadline } from "../../within.ts";
import { type Agent, type Assignment, type Ending, UNANSWERED } from "../agent.ts";
import { PlatformFault } from "../platform.ts";
import { connect, type Endpoint } from "./connect.ts";
import { findTask } from "./find.ts";
import { refusalIn, Visit } from "./visit.ts";

/** A stream that has hung is left after this, and its task is followed afresh. */
const VISIT_MS = 10 * MINUTE_MS;
const ERRAND_MS = 10 * SECOND_MS;

export class A2aAgent implements Agent {
  readonly #ctx: Context;
  readonly #endpoint: Endpoint;

  constructor(ctx: Context, endpoint: Endpoint) {
    this.#ctx = ctx;
    this.#endpoint = endpoint;
  }

  async advance(job: Assignment): Promise<Ending> {
    const { digest } = await keyring.get(this.#ctx);
    try {
      return await withDeadline(VISIT_MS, async (over) => {
        const line = await connect(this.#ctx.config, this.#endpoint, AbortSignal.any([job.signal, over]));
        return new Visit(line, job, digest).advance();
      });
    } catch (error) {
      if (error instanceof PlatformFault) throw error;
      if (refusalIn(error) instanceof TaskNotFoundError)
        return { kind: "ended", text: null, note: "The agent no longer knows this task. Ask again." };
      log("background_failed", { task: "courier_agent", ...describeError(error) });
      return { kind: "later", why: "The agent cannot be reached. Trying again…" };
    }
  }

  /** A2A 1.0, section 7.6.1: an agent that gets its credential out of band needs no message. */
  async hasGoneOn(id: string): Promise<boolean> {
    try {
      const { client } = await connect(this.#ctx.config, this.#endpoint, AbortSignal.timeout(ERRAND_MS));
      const { status } = await client.getTask({ id, tenant: "", historyLength: 0 });
      return status?.state !== TaskState.TASK_STATE_AUTH_REQUIRED;
    } catch (error) {
      return refusalIn(error) instanceof TaskNotFoundError;
    }
  }

  async cancel(turn: Parameters<Agent["cancel"]>[0]): Promise<string> {
    const { taskId, triedAt } = turn.progress;
    if (!taskId && triedAt === null) return "ok";
    const deadline = AbortSignal.timeout(ERRAND_MS);
    try {
      const line = await connect(this.#ctx.config, this.#endpoint, deadline);
      const task = taskId ? { id: taskId } : await findTask(line, turn);
      if (typeof task === "string") return task === "absent" ? "ok" : "failed unknown_task";
      await line.client.cancelTask({ id: task.id, tenant: "", metadata: undefined });
      return "ok";
    } catch (error) {
      if (deadline.aborted) return UNANSWERED;
      return `failed ${refusalIn(error)?.name ?? describeError(error).error}`;
    }
  }
}
