import { setTimeout as sleep } from "node:timers/promises";
import { linesOf, submitInline } from "../support/batches.ts";
import { SPENDING } from "../support/callers/index.ts";
import { readReply } from "../support/client.ts";
import { ENDLESS_MODEL, FAILING_MODEL, FALLBACK_MODEL, promptOf, STEADY_MODELS } from "./providers.ts";

const CHATS = SPENDING.filter(({ operation }) => operation === "chat");
const BATCH_LINES = 20;
/** Longer than any call's attempts can last. */
const HANG_MS = 120_000;

/** The gateway stores a call's decision tag, which ties each charge to a call even if no reply came. */
export const tagOf = (number) => number.toString(16).padStart(64, "0");

export function drawCall(random, number, accounts) {
  const isCancelled = random.chance(0.1);
  const route = random.oneOf(CHATS);
  const troubled = random.chance(0.2) && random.oneOf([FAILING_MODEL, FALLBACK_MODEL]);
  const model = isCancelled && route.stream ? ENDLESS_MODEL : troubled || random.oneOf(STEADY_MODELS);
  const padding = random.chance(0.05) ? " Ещё слово.".repeat(random.below(5000)) : "";
  const body = route.body(model, promptOf(number) + padding);
  if (model === FALLBACK_MODEL) body.provider = { order: ["failing", "openai"] };
  const headers = {
    "x-waybill-decision-tag": tagOf(number),
    ...(random.chance(0.05) && { "idempotency-key": `soak-${number}` }),
  };
  const leavesAfterMs = isCancelled ? random.below(20) : null;
  return { number, account: random.oneOf(accounts), route, model, body, headers, leavesAfterMs };
}

/** What the caller saw: a reply read to its end, or `cancelled`, `hung` or `cut` if it has none. */
export async function send({ account, route, body, headers, leavesAfterMs }) {
  const leaving = new AbortController();
  const deadline = setTimeout(() => leaving.abort("hung"), HANG_MS);
  try {
    const sent = account.send("POST", route.path, body, { headers, signal: leaving.signal });
    if (leavesAfterMs !== null) {
      const hasBegun = route.stream ? sent.catch(() => null) : Promise.resolve();
      void hasBegun.then(() => sleep(leavesAfterMs)).then(() => leaving.abort("cancelled"));
    }
    return { reply: await readReply(await sent) };
  } catch {
    return { ending: leaving.signal.reason ?? "cut" };
  } finally {
    clearTimeout(deadline);
  }
}

export function drawBatch(random, nextNumber, accounts) {
  const numbers = Array.from({ length: BATCH_LINES }, nextNumber);
  const bodies = numbers.map((number) => ({
    model: random.oneOf([...STEADY_MODELS, FALLBACK_MODEL]),
    messages: [{ role: "user", content: promptOf(number) }],
  }));
  return { numbers, account: random.oneOf(accounts), lines: linesOf(bodies) };
}

/** Its id, or null if it was not taken. */
export function submit({ account, lines }) {
  return submitInline(account, lines).then(
    ({ id }) => id,
    () => null,
  );
}
