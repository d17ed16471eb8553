import { PROBE_WRAPPER } from "./probe.ts";

// A request with `X-Sabotage: <question> <how>` has that question to an object go wrong. The question is
// a method's name or a payment step's type. It `fails` before it arrives, the request `dies` there,
// or it `stalls` until the clock has been moved on by a minute. Commas separate several.
const SABOTAGE = `
function sabotaged(request, env) {
  const plans = request.headers.get("x-sabotage")?.split(", ").map((plan) => plan.split(" "));
  if (!plans) return env;
  const stalledUntil = Date.now() + 60_000;
  const stubOf = (stub) => new Proxy({}, {
    get: (_, method) => async (...args) => {
      const how = plans.find(([question]) => method === question || args[0]?.[0]?.type === question)?.[1];
      if (how === "fails") throw new Error("unreachable");
      if (how === "dies") await new Promise(() => {});
      while (how === "stalls" && Date.now() < stalledUntil) await scheduler.wait(5);
      return stub[method](...args);
    },
  });
  const wrapped = (objects) => ({ getByName: (name) => stubOf(objects.getByName(name)) });
  return { ...env, ACCOUNTS: wrapped(env.ACCOUNTS), GUARDS: wrapped(env.GUARDS) };
}`;

/** The probe's wrapper, with sabotage. */
export const SABOTAGE_WRAPPER =
  PROBE_WRAPPER.replace(
    "fetch(request, env, lifetime);",
    "fetch(request, sabotaged(request, env), lifetime);",
  ) + SABOTAGE;
