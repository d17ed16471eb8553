import { SendMessageRequest, type StreamResponse, type Task } from "@a2a-js/sdk";
import { A2AError, RequestMalformedError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { HITL_URI, responseTo } from "../../../core/courier/a2a/hitl.ts";
import { TaskView } from "../../../core/courier/a2a/task-view.ts";
import { MINUTE_MS, SECOND_MS } from "../../../core/time.ts";
import type { Keyring } from "../../keyring/keyring.ts";
import type { Assignment, Ending } from "../agent.ts";
import type { Line } from "./connect.ts";
import { findTask, readTask } from "./find.ts";

/** How long an agent is given to show that it has a message. */
const SETTLING_MS = 5 * SECOND_MS;
/** With these, the agent has not taken the message, and may do so later. */
const NOT_NOW = [401, 403, 404, 408, 429, 503];

const WITH_HITL = { serviceParameters: { "A2A-Extensions": HITL_URI } };

const NOTES = {
  completed: null,
  failed: "The agent's task failed.",
  rejected: "The agent turned this down.",
  cancelled: "The agent's task was cancelled.",
};

const UNSURE = {
  kind: "resend",
  hint: "The connection broke as this was being sent, and the agent cannot say whether it has it. If it has, sending it again may make it do the work twice.",
} as const;

const AFRESH =
  "The agent would not go on with this thread's earlier turns, so this began a new conversation.";

const AGAIN: Ending = { kind: "later", why: null };
const waitFor = (status: number): Ending => ({
  kind: "later",
  why: `The agent answered ${status}. Trying again…`,
});

/** An error event in a stream comes wrapped. */
export function refusalIn(error: unknown): A2AError | null {
  return [error, (error as Error)?.cause].find((one) => one instanceof A2AError) ?? null;
}

/** One connection's worth of a turn. */
export class Visit {
  readonly #line: Line;
  readonly #job: Assignment;
  readonly #digest: Keyring["digest"];
  readonly #view = new TaskView();
  /** Whether the agent has announced a pause, which a snapshot of an old one has not. */
  #hasPausedAnew = false;
  #note: string | null = null;

  constructor(line: Line, job: Assignment, digest: Keyring["digest"]) {
    this.#line = line;
    this.#job = job;
    this.#digest = digest;
  }

  async advance(): Promise<Ending> {
    const [job, { client }] = [this.#job, this.#line];
    const { taskId, triedAt } = job.progress;
    if (taskId) return this.#resume(await readTask(client, taskId));
    const found = triedAt === null ? "absent" : await findTask(this.#line, job);
    if (typeof found !== "string") return this.#resume(await readTask(client, found.id));
    if (triedAt !== null && Date.now() < triedAt + SETTLING_MS) return AGAIN;
    if (found === "unknown") return { kind: "paused", text: null, note: null, pause: UNSURE, digest: "" };

    const text = await job.text();
    job.save({ triedAt: Date.now() });
    return this.#send({ messageId: job.messageId, parts: [{ text }] });
  }

  /** An answer goes only to the very request that its prompt showed, and only if the agent does not have it. */
  async #resume(task: Task): Promise<Ending> {
    const [job, view] = [this.#job, this.#view];
    view.apply({ payload: { $case: "task", value: task } });
    const { answered } = job;
    const isOwed = answered && !answered.isDelivered && !view.hasReceived(answered.messageId);
    if (isOwed && this.#isAnsweredPause) {
      if (!answered.kept) return { kind: "answer_cleared" };
      const { text, payload } = responseTo(answered.kept.pause, answered.kept.answer);
      const extension = payload && { metadata: { [HITL_URI]: payload }, extensions: [HITL_URI] };
      return this.#send({ messageId: answered.messageId, taskId: task.id, parts: [{ text }], ...extension });
    }
    job.taken(view);
    if (view.phase === "working") await this.#rejoin(task.id);
    return this.#ending(isOwed ? "The agent's request has changed, so it is asked again." : null);
  }

  /** An A2A 0.3 stream need not begin with the task, and then lacks what was written since that was read. */
  async #rejoin(id: string): Promise<void> {
    const [{ client }, view] = [this.#line, this.#view];
    const { first } = await this.#follow(client.resubscribeTask({ id, tenant: "" }, WITH_HITL));
    if (first === "task" || view.phase === "working") return;
    const task = await readTask(client, id).catch(() => null);
    if (!task) return;
    const [snapshot, stored] = [{ payload: { $case: "task", value: task } } as const, new TaskView()];
    stored.apply(snapshot);
    // A task need not keep what its statuses said.
    if (stored.phase === view.phase && stored.text(0).length > view.text(0).length) view.apply(snapshot);
  }

  async #send(message: object, contextId = this.#job.contextId): Promise<Ending> {
    const { client, lastStatus } = this.#line;
    const request = SendMessageRequest.fromJSON({
      message: { role: "ROLE_USER", contextId, ...message },
    });
    const { events, error } = await this.#follow(client.sendMessageStream(request, WITH_HITL));
    if (events > 0) return this.#ending(null);

    const status = lastStatus() ?? 0;
    const refusal = refusalIn(error);
    if (NOT_NOW.includes(status) && !(refusal instanceof TaskNotFoundError)) {
      this.#job.save({ triedAt: null });
      return waitFor(status);
    }
    if (!refusal && status >= 500) return waitFor(status);
    if (!refusal && status < 400) return AGAIN;
    // An agent may let a context expire, and must then refuse it (A2A 1.0, section 3.4.1).
    const mayBeExpired = [RequestMalformedError, TaskNotFoundError].some((type) => refusal instanceof type);
    if (mayBeExpired && contextId && !this.#job.progress.taskId) {
      this.#note = AFRESH;
      return this.#send(message, null);
    }
    return {
      kind: "ended",
      text: "",
      note: `The agent refused this: ${refusal?.message ?? `status ${status}`}`,
    };
  }

  /** A stream that breaks leaves the task as it was last seen. */
  async #follow(
    stream: AsyncIterable<StreamResponse>,
  ): Promise<{ events: number; first?: string; error?: unknown }> {
    const [job, view] = [this.#job, this.#view];
    let events = 0;
    let first: string | undefined;
    try {
      for await (const event of stream) {
        view.apply(event);
        const kind = event.payload?.$case;
        first ??= kind;
        if (events++ === 0) job.taken(view);
        job.show(() => ({ text: this.#text, activity: view.activity }));
        if (view.phase === "working" || kind === "artifactUpdate") continue;
        if (kind === "message" && view.taskId) continue;
        this.#hasPausedAnew = kind === "statusUpdate";
        if (this.#hasPausedAnew || !this.#isAnsweredPause) break;
      }
      return { events, first };
    } catch (error) {
      return { events, first, error };
    } finally {
      if (events > 1) job.save({ movedAt: Date.now() });
    }
  }

  #ending(pauseNote: string | null): Ending {
    const [{ answered }, view] = [this.#job, this.#view];
    if (view.phase === "working") return AGAIN;
    if (view.phase !== "paused")
      return { kind: "ended", text: this.#text, note: NOTES[view.phase] ?? this.#note };
    const mayBeOld = !this.#hasPausedAnew && this.#isAnsweredPause;
    if (mayBeOld && answered && Date.now() < answered.decidedAt + MINUTE_MS) return AGAIN;
    const { artifacts } = view;
    const shown = { shownChars: artifacts.length, shownDigest: this.#digest("courier", "shown", artifacts) };
    return {
      kind: "paused",
      text: this.#text,
      note: pauseNote ?? this.#note,
      pause: view.pause.pause,
      digest: this.#pauseDigest,
      shown,
    };
  }

  get #pauseDigest(): string {
    return this.#digest("courier", "pause", this.#view.pause.identity);
  }

  get #isAnsweredPause(): boolean {
    return this.#view.phase === "paused" && this.#pauseDigest === this.#job.answered?.digest;
  }

  /** What earlier legs showed is left out, unless the agent has rewritten it. */
  get #text(): string {
    const { shownChars, shownDigest } = this.#job.progress;
    const isSame =
      this.#digest("courier", "shown", this.#view.artifacts.slice(0, shownChars)) === shownDigest;
    return this.#view.text(isSame ? shownChars : 0);
  }
}
