const RETRY_DELAYS_MS = [50, 250, 1000];

/**
 * Asks a Durable Object, and asks again if the platform says that it may help. A stub that has thrown
 * stays broken, so `ask` must take a new one. A failed call may have committed, so it must be safe to repeat.
 */
export async function withRetries<Value>(ask: (isRetry: boolean) => Promise<Value>): Promise<Value> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await ask(attempt > 0);
    } catch (error) {
      const delayMs = RETRY_DELAYS_MS[attempt];
      if (delayMs === undefined || !isRetryable(error)) throw error;
      await scheduler.wait(delayMs);
    }
  }
}

/** A deploy restarts objects in mid-call, which is worth a retry. Overload is not. */
function isRetryable(error: unknown): boolean {
  const { retryable, overloaded } = Object(error) as { retryable?: boolean; overloaded?: boolean };
  return retryable === true && overloaded !== true;
}
