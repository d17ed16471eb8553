import { PROBE_WRAPPER } from "./probe.ts";

// A request with `X-Sabotage: <question> <how>` has that question to an object go wrong. The question is
// a method's name or a payment step's type. It `fails` before it arrives, or the request `dies` there.
const SABOTAGE = `
function sabotaged(request, env) {
  const [question, how] = (request.headers.get("x-sabotage") ?? "").split(" ");
  if (!how) return env;
  const stubOf = (stub) => new Proxy({}, {
    get: (_, method) => async (...args) => {
      if (method !== question && args[0]?.[0]?.type !== question) return stub[method](...args);
      if (how === "fails") throw new Error("unreachable");
      await new Promise(() => {});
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
