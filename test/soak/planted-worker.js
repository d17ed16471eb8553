// Runs in workerd around the built Worker, with two bugs that the soak must find.
import * as built from "./index.js";

export * from "./index.js";

const leaked = [];

export default {
  ...built.default,
  fetch(request, env, lifetime) {
    leaked.push(new Uint8Array(32 * 1024));
    return built.default.fetch(request, env, lifetime);
  },
};

let settles = 0;

/** Says that it has charged a call, and lets it go. The gateway's own books still agree with each other. */
export class Account extends built.Account {
  async pay(steps) {
    const isLost = steps.map(({ type }) => type === "settle" && ++settles % 5 === 0);
    const answer = await super.pay(
      steps.map((step, at) =>
        isLost[at] ? { type: "release", id: step.generation.id, generation: null } : step,
      ),
    );
    const settled = { kind: "answered", value: { kind: "settled" } };
    return { ...answer, value: answer.value?.map((real, at) => (isLost[at] ? settled : real)) };
  }
}
