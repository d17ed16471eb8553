import { SECOND_MS } from "../../core/time.ts";
import type { Context } from "../context.ts";
import type { Answer, PaymentStep, StepAnswer, StepResults } from "./api.ts";
import { accountStub, untilAnswered } from "./client.ts";

// A call to an object costs more than all that the object then does, and an object takes only about
// a thousand a second. So when an isolate has several steps for one account at once, they travel together.

const MAX_STEPS_A_TRIP = 128;
const BOARDING_MS = 2;
/** How long a step waits on another request's trip, in case the platform has stopped that request. */
const PASSENGER_PATIENCE_MS = 10 * SECOND_MS;

interface Passenger {
  step: PaymentStep;
  resolve(answer: StepAnswer): void;
  reject(error: unknown): void;
}

interface Traffic {
  /** The trips under way. */
  trips: number;
  /** The steps of the trip that is about to leave. */
  boarding: Passenger[] | null;
}

const trafficByAccount = new Map<string, Traffic>();

/** Takes one step at an account, and throws its refusal. */
export async function takeStep<Step extends PaymentStep>(ctx: Context, accountId: string, step: Step) {
  let wasRetried = false;
  const result = await untilAnswered(ctx, accountId, async (isRetry) => {
    wasRetried = isRetry;
    const answer = await (isRetry ? travelAlone(ctx, accountId, step) : travel(ctx, accountId, step));
    return answer as Answer<StepResults[Step["type"]]>;
  });
  return { result, wasRetried };
}

async function travelAlone(ctx: Context, accountId: string, step: PaymentStep): Promise<StepAnswer> {
  return answerFor(await accountStub(ctx, accountId).pay([step]), 0);
}

function travel(ctx: Context, accountId: string, step: PaymentStep): Promise<StepAnswer> {
  const traffic = trafficByAccount.get(accountId) ?? { trips: 0, boarding: null };
  trafficByAccount.set(accountId, traffic);
  const { promise, resolve, reject } = Promise.withResolvers<StepAnswer>();
  const passenger = { step, resolve, reject };
  const { boarding } = traffic;
  if (boarding === null || boarding.length >= MAX_STEPS_A_TRIP) {
    void drive(ctx, accountId, traffic, [passenger]);
    return promise;
  }

  boarding.push(passenger);
  // The timer also tells the platform that this request is waiting, and has not hung.
  const timer = setTimeout(() => {
    if (traffic.boarding === boarding) traffic.boarding = null;
    reject(Object.assign(new Error("trip was lost"), { retryable: true }));
  }, PASSENGER_PATIENCE_MS);
  return promise.finally(() => clearTimeout(timer));
}

/** I/O belongs to the request that starts it, so the first passenger makes the trip for them all. */
async function drive(
  ctx: Context,
  accountId: string,
  traffic: Traffic,
  passengers: Passenger[],
): Promise<void> {
  try {
    // A quiet account has nobody to wait for.
    if (traffic.trips++ > 0) {
      traffic.boarding = passengers;
      await scheduler.wait(BOARDING_MS);
      if (traffic.boarding === passengers) traffic.boarding = null;
    }
    const answers = await accountStub(ctx, accountId).pay(passengers.map(({ step }) => step));
    for (const [index, { resolve }] of passengers.entries()) resolve(answerFor(answers, index));
  } catch (error) {
    for (const { reject } of passengers) reject(error);
  } finally {
    if (--traffic.trips === 0) trafficByAccount.delete(accountId);
  }
}

function answerFor(answers: Answer<StepAnswer[]>, index: number): StepAnswer {
  const answer = answers.kind === "refused" ? answers : answers.value[index];
  if (!answer) throw new RangeError("a step was not answered");
  return answer;
}
