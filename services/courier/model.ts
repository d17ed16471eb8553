import { spendContext } from "../../core/agents/approval.ts";
import { amountOf } from "../../core/agents/intent.ts";
import type { StoredBinding } from "../../core/courier/config.ts";
import { MAX_ANSWER_CHARS } from "../../core/courier/limits.ts";
import { Answer } from "../../core/dialects/openai/answer.ts";
import { openAiClient } from "../../core/dialects/openai/client.ts";
import { ERROR_STATUS, type Problem, WaybillError, withBilling } from "../../core/errors.ts";
import { formatUsd } from "../../core/money/pico.ts";
import { MINUTE_MS, SECOND_MS } from "../../core/time.ts";
import { fateOf, type Keeper, newCallId } from "../calls/keeper.ts";
import { keyPayer } from "../calls/payer.ts";
import { runCall } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import { within } from "../within.ts";
import type { Agent, Assignment, Ended, Ending } from "./agent.ts";
import { readApproval } from "./approvals.ts";

const client = openAiClient("chat", "openai");

/** A turn that brings its object down would otherwise run for ever, at the operator's cost. */
const MAX_INTERRUPTIONS = 3;
const BUSY_PATIENCE_MS = 5 * MINUTE_MS;
/** How long a charge waits for its answer to reach the thread. */
const DELIVERY_MS = 20 * SECOND_MS;

const ASKED_AGAIN =
  "That approval has been used or has expired, or the thread has changed, so it is asked again.";

type Spec = Extract<StoredBinding["agent"], { kind: "model" }>;

const unanswered = (note: string): Ended => ({ kind: "ended", text: null, note });

/** The thread says for itself that an answer is too long. */
function endingOf(answer: Answer): Ended {
  return { kind: "ended", text: answer.text, note: answer.isFull ? null : answer.note(null) };
}

/** A model under a key. It keeps nothing between turns, so each is sent the thread. */
export class ModelAgent implements Agent {
  readonly #ctx: Context;
  readonly #binding: string;
  readonly #spec: Spec;

  constructor(ctx: Context, binding: string, spec: Spec) {
    this.#ctx = ctx;
    this.#binding = binding;
    this.#spec = spec;
  }

  async advance(job: Assignment): Promise<Ending> {
    // An A2A agent took this turn before the binding changed, and its text is no longer kept.
    if (job.progress.taskId) return unanswered("This channel's agent has been changed. Ask again.");
    const ended = await this.#afterCrash(job);
    if (ended) return ended;
    const { model, system, max_tokens } = this.#spec;
    const messages = [...(system ? [{ role: "system", content: system }] : []), ...(await job.history())];
    const body = new TextEncoder().encode(JSON.stringify({ model, messages, max_tokens, stream: true }));
    const pause = job.answered?.kept?.pause;
    return this.#call(job, body, pause?.kind === "rulebook" ? pause.approvalId : null);
  }

  async cancel({ progress: { callId } }: Pick<Assignment, "progress">): Promise<string> {
    // A hold that this fails to release expires by itself.
    if (callId) await fateOf(this.#ctx, this.#spec.account_id, callId, true).catch(() => null);
    return "ok";
  }

  /** A turn is never charged twice. One that was not charged loses its hold, and runs again. */
  async #afterCrash(job: Assignment): Promise<Ended | null> {
    const { callId, tries, isShown } = job.progress;
    if (!callId) return null;
    const fate = await fateOf(this.#ctx, this.#spec.account_id, callId, true);
    if (isShown) return { kind: "ended", text: null, note: null };
    if (fate.kind === "charged")
      return unanswered("The gateway was interrupted, and the rest of this answer is lost. Ask again.");
    if (tries + 1 >= MAX_INTERRUPTIONS)
      return unanswered("The gateway was interrupted again and again. Nothing was charged. Ask again.");
    job.save({ callId: null, tries: tries + 1 });
    return null;
  }

  async #call(job: Assignment, body: Uint8Array, approvalId: string | null): Promise<Ending> {
    const { account_id: accountId, key_hash: keyHash } = this.#spec;
    const [answer, full] = [new Answer(MAX_ANSWER_CHARS), new AbortController()];
    const keeper = keeperFor(job);
    job.save({ callId: keeper.callId });
    try {
      const response = await runCall(this.#ctx, {
        client,
        body,
        payer: keyPayer(this.#ctx, { accountId, keyHash }),
        signal: AbortSignal.any([job.signal, full.signal]),
        waiting: { approvalId },
        keeper,
        source: { id: `courier:${this.#binding}`, discountBps: 0 },
      });
      for await (const bytes of response.body ?? []) {
        answer.push(bytes);
        job.show(() => ({ text: answer.text, activity: "" }));
        if (answer.isFull) full.abort();
      }
      return endingOf(answer);
    } catch (error) {
      if (!(error instanceof WaybillError)) throw error;
      job.save({ callId: null });
      if (!approvalId || error.problem.type !== "agent_approval_invalid")
        return this.#refused(job, error.problem);
      const ending = await this.#call(job, body, null);
      return ending.kind === "paused" ? { ...ending, note: ASKED_AGAIN } : ending;
    }
  }

  async #refused(job: Assignment, problem: Problem): Promise<Ending> {
    const { type, billing, ruling } = problem;
    if (type === "agent_approval_required" && ruling?.approval_id)
      return this.#askApproval(ruling.approval_id);
    const isPassing = !billing && [429, 503].includes(ERROR_STATUS[type]);
    if (isPassing && Date.now() < job.progress.movedAt + BUSY_PATIENCE_MS)
      return { kind: "later", why: "Waiting for the model…" };
    return { kind: "ended", text: "", note: withBilling(problem), isBarred: type === "guardrail_blocked" };
  }

  async #askApproval(approvalId: string): Promise<Ending> {
    const { account_id: accountId, model } = this.#spec;
    const { approval, isAnswerable } = await readApproval(this.#ctx, accountId, approvalId);
    const cost = formatUsd(amountOf(approval.intent));
    const hint = `The rulebook wants an approval to call \`${model}\`, for up to $${cost}. ${spendContext(approval)}`;
    const pause = {
      kind: "rulebook",
      hint,
      approvalId,
      expiresAt: approval.expiresAt,
      isAnswerable,
    } as const;
    return { kind: "paused", text: "", note: null, pause, digest: approvalId };
  }
}

/**
 * An answer is never stored, so the thread is its keeper: it goes there before the charge is committed. The
 * keeper reads its own copy of the stream, since the reply's reader gets the end only after that charge.
 */
function keeperFor(job: Assignment): Keeper {
  const answer = new Answer(MAX_ANSWER_CHARS);
  let isKept = false;
  return {
    callId: newCallId(),
    streamed: (bytes) => answer.push(bytes),
    async keep({ body }) {
      if (isKept) return;
      isKept = true;
      answer.push(body);
      await within(DELIVERY_MS, job.deliver(endingOf(answer))).catch(() => null);
    },
  };
}
