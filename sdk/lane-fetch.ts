import { objectOrEmpty, parseObject } from "../core/json/types.ts";
import { LANES, type Lane, stricter } from "../core/lanes/lanes.ts";
import { ReceiptError } from "../core/proofs/receipt.ts";
import { checkingClaims } from "./claims-check.ts";
import { refusal } from "./refusal.ts";

const LANE_HEADER = "x-waybill-lane";

const laneNamed = (name: unknown) => LANES.find((lane) => lane === name);

/** A `fetch` that asks for `least` or the call's own lane, whichever is stricter, and holds the receipt to it. */
export function laneFetch(least: Lane | undefined, hasWallet: boolean, send: typeof fetch): typeof fetch {
  return async (input, init) => {
    const headers = new Headers(init?.headers);
    const inHeader = laneNamed(headers.get(LANE_HEADER)?.toLowerCase() ?? "public");
    const body = init?.body instanceof Uint8Array ? parseObject(new TextDecoder().decode(init.body)) : null;
    const lane = stricter(least, inHeader, laneNamed(objectOrEmpty(body?.provider).lane));
    if (lane === "public") return send(input, init);
    // The gateway would refuse it too, but only once it had seen the key beside the prompt.
    if (lane === "unlinkable" && !hasWallet)
      return refusal(400, "lane_refused", "The unlinkable lane needs a wallet of tokens. Nothing was sent.");
    // A name that is no lane goes as it is, for the gateway to refuse.
    if (inHeader) headers.set(LANE_HEADER, lane);
    return checkingClaims(await send(input, { ...init, headers }), (claims) => {
      const served = laneNamed(claims.lane);
      if (stricter(served, lane) !== served)
        throw new ReceiptError(`The receipt is not of the ${lane} lane.`);
    });
  };
}
