import { SABOTAGE_WRAPPER } from "./sabotage.ts";

/**
 * Sabotage that reaches the Tills too, and can strike after an object has done what it was asked: the
 * answer is `lost`, the request `ends` there, or the answer is lost once and the platform `retries`.
 */
export const TOKEN_SABOTAGE_WRAPPER = SABOTAGE_WRAPPER.replace(
  "return stub[method](...args);",
  `const answer = await stub[method](...args);
      if (how === "lost") throw new Error("unreachable");
      if (how === "ends") await new Promise(() => {});
      if (how === "retries" && plans.splice(0)) throw Object.assign(new Error("reset"), { retryable: true });
      return answer;`,
).replace("{ ...env,", "{ ...env, TILLS: wrapped(env.TILLS),");
