import { randomUUID } from "node:crypto";
import { chatLines, outcomeOf, submitInline } from "./batches.ts";

/** A schedule whose first slot is far off, so that it runs only when it is asked to. */
export function addSchedule(client, model, more = {}) {
  const cadence = { type: "cron", expression: "0 0 29 2 *" };
  const settings = { name: "test", prompt: "Hello", model, max_cost_usd: "1", cadence, ...more };
  return client.data("POST", "/api/v1/schedules", settings);
}

export const runSchedule = (client, { id }) => client.data("POST", `/api/v1/schedules/${id}/run`);

/** Has the gateway keep content in each way that it can, so that every table of every object has been made. */
export async function keepOneOfEach(account, model) {
  await account.chat(model, { cache: { mode: "exact" } }, { headers: { "idempotency-key": randomUUID() } });
  await outcomeOf(account, submitInline(account, chatLines(model, 1)));
  await runSchedule(account, await addSchedule(account, model));
}
