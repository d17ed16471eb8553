import { beforeAll } from "vitest";
import { signed } from "./slack.ts";
import { bind, RATED } from "./world.ts";

export const answer = (text) => ({ text, buttons: RATED });
export const told = ({ status, error }) => `${status} ${error?.type ?? "ok"}`;
export const formOf = (payload) => String(new URLSearchParams({ payload: JSON.stringify(payload) }));
export const envelopeOf = ({ channel }, message, type = "app_mention") => ({
  type: "event_callback",
  event: { ...message, type, channel },
});

export function useIntake(gateway) {
  /** One try of Slack's, with the reply. */
  function post({ id, slack }, kind, body, headers = signed(slack.secret, body)) {
    return gateway.anonymous.request("POST", `/courier/slack/${id}/${kind}`, body, { headers });
  }

  /** A workspace for a whole `describe`. */
  function useBound(settings) {
    const bound = {};
    beforeAll(async () => {
      let close = null;
      const keep = (closer) => {
        close = closer;
      };
      Object.assign(bound, await bind(gateway, settings, {}, keep));
      return close;
    });
    return bound;
  }

  return { post, useBound };
}
