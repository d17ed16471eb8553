import { PROBE_WRAPPER } from "./probe.ts";

// A request with `X-Sabotage: <question> <how>` has that question to an object go wrong. The question is
// a method's name or a payment step's type. It `fails` before it arrives, the request `dies` there,
// or it `stalls` until the clock has been moved on by a minute; one that `lags` stalls but for the first time.
// Once the object has done it, the answer is `lost`, the request `ends` there, the answer is lost once and
// the platform `retries`, or a slow copy `echoes` after each later question. Commas separate several.
const SABOTAGE = `
function sabotaged(request, env) {
  const plans = request.headers.get("x-sabotage")?.split(", ").map((plan) => plan.split(" "));
  if (!plans) return env;
  const stalledUntil = Date.now() + 60_000;
  let [lagging, echo] = [0, null];
  const stubOf = (stub) => new Proxy({}, {
    get: (_, method) => async (...args) => {
      const how = plans.find(([question]) => method === question || args[0]?.[0]?.type === question)?.[1];
      if (how === "fails") throw new Error("unreachable");
      if (how === "dies") await new Promise(() => {});
      const stalls = how === "stalls" || (how === "lags" && lagging++ > 0);
      while (stalls && Date.now() < stalledUntil) await scheduler.wait(5);
      const answer = await stub[method](...args);
      if (how === "lost") throw new Error("unreachable");
      if (how === "ends") await new Promise(() => {});
      if (how === "retries" && plans.splice(0)) throw Object.assign(new Error("reset"), { retryable: true });
      await echo?.();
      if (how === "echoes") echo = () => stub[method](...args);
      return answer;
    },
  });
  const wrapped = (objects) => ({ getByName: (name) => stubOf(objects.getByName(name)) });
  return { ...env, ACCOUNTS: wrapped(env.ACCOUNTS), GUARDS: wrapped(env.GUARDS), TILLS: wrapped(env.TILLS) };
}`;

/** The probe's wrapper, with sabotage. */
export const SABOTAGE_WRAPPER =
  PROBE_WRAPPER.replace(
    "fetch(request, env, lifetime);",
    "fetch(request, sabotaged(request, env), lifetime);",
  ) + SABOTAGE;
