import { buffer } from "node:stream/consumers";
import { listen } from "../../../cli/local/http.ts";
import { gated } from "../replies.ts";

const SENDS = ["SendStreamingMessage", "message/stream"];
const GETS = ["GetTask", "tasks/get"];

/**
 * Ways to hold one workspace's thread at a step until the promise `killed` resolves. From then on its Slack
 * answers nothing, so that a call's time-out cannot move the thread past that step.
 */
export function parkingOf({ slack, agent }, killed) {
  const [parked, returned] = [gated(), gated()];
  let [isParked, isKilled, isHeldAtSlack, isHeldAtAgent] = [false, false, null, null];
  void killed.then(() => {
    isKilled = true;
  });
  const park = () => {
    isParked = true;
    parked.open();
    return killed;
  };

  slack.intercept = (call) =>
    !isKilled && (isParked || isHeldAtSlack?.(call)) ? park().then(() => ({ hangUp: true })) : null;
  if (agent)
    agent.intercept = ({ body }, response, next) => {
      if (isKilled && GETS.includes(body?.method)) response.on("finish", returned.open);
      const isHeld = !isKilled && SENDS.includes(body?.method) && isHeldAtAgent?.(body.params.message);
      return isHeld ? park().then(() => response.destroy()) : next();
    };

  return {
    park,
    parked: parked.opened,
    /** The restarted stack has read the task. */
    returned: returned.opened,

    /** At a call whose arguments have these words, `before` or `after` Slack carries it out. */
    atSlack(moment, method, words = "") {
      isHeldAtSlack = (call) =>
        call.moment === moment && call.method === method && JSON.stringify(call.args).includes(words);
    },

    /** At a message that never reaches the agent. */
    atAgent(isHeld) {
      isHeldAtAgent = isHeld;
    },

    /** At an event with these words, which gets no acknowledgement, `before` or `after` the stack has it. */
    async atEvent(moment, words) {
      const { appUrl } = slack;
      const relay = await listen(async (request, response) => {
        const body = await buffer(request);
        const isHeld = !isKilled && body.includes(words);
        const headers = Object.entries(request.headers).filter(([name]) =>
          /^x-slack|^content-type/.test(name),
        );
        const pass = () => fetch(appUrl + request.url, { method: "POST", headers, body }).catch(() => null);
        const reply = isHeld && moment === "before" ? null : await pass();
        if (isHeld && (moment === "before" || reply?.ok)) await park();
        if (isHeld || !reply) response.destroy();
        else response.writeHead(reply.status).end(await reply.text().catch(() => ""));
      });
      slack.appUrl = relay.url;
      return relay;
    },
  };
}
