import type { Cap } from "../../core/account/caps.ts";
import { fail } from "../../core/errors.ts";
import { epochAt } from "../../core/tokens/epochs.ts";
import { CHANGE_HEADER, readChangeRequests, writeChange } from "../../core/tokens/headers.ts";
import { MAX_CHANGE_REQUESTS } from "../../core/tokens/limits.ts";
import { TOKEN_BEARER } from "../../core/tokens/spend.ts";
import type { Payer } from "../calls/payer.ts";
import { type Order, runCall } from "../calls/pipeline.ts";
import type { Context } from "../context.ts";
import { type Requests, readFreshRequests } from "./requests.ts";
import { refuseSet, type TokenSet } from "./sets.ts";
import { Spending } from "./spending.ts";
import { statesOf } from "./tills.ts";

export async function runWithTokens(
  ctx: Context,
  order: Omit<Order, "payer">,
  set: TokenSet,
  changeHeader: string | undefined,
): Promise<Response> {
  const spending = new Spending(ctx, set, await readAsked(ctx, changeHeader));
  const response = await runCall(ctx, { ...order, payer: tokenPayer(set, spending) });
  if (spending.change?.length) response.headers.set(CHANGE_HEADER, writeChange(spending.change));
  return response;
}

async function readAsked(ctx: Context, header: string | undefined): Promise<Requests> {
  if (header === undefined) return { epoch: epochAt(Date.now()), requests: [] };
  const asked = readChangeRequests(header);
  if (!asked || asked.requests.length > MAX_CHANGE_REQUESTS) {
    const message = `X-Waybill-Change must be an epoch and up to ${MAX_CHANGE_REQUESTS} blinded requests, with commas between.`;
    return fail("invalid_request", message);
  }
  return readFreshRequests(ctx, asked.epoch, asked.requests);
}

/** All bearers are one caller, so that a conversation stays with the provider that has it cached. */
function anonymous({ pool }: TokenSet) {
  return {
    accountId: pool,
    callerId: TOKEN_BEARER,
    isAnonymous: true,
    line: () => TOKEN_BEARER,
    settingsVersion: async () => 0,
  };
}

function tokenPayer(set: TokenSet, spending: Spending): Payer {
  const roomPico = set.valuePico;
  const cap: Cap = { name: "tokens", description: "the value of its tokens", roomPico, countsByok: false };
  return {
    ...anonymous(set),
    ifUnconfirmed: "POST /api/v1/tokens/status says whether the tokens were spent, and has their change.",

    async admit({ id, stake, lifetimeMs }) {
      if (stake.amountPico > roomPico) return { kind: "over_cap", cap, caps: [cap] };
      await spending.begin(id, lifetimeMs);
      return { kind: "held" };
    },

    async settle(generation) {
      if (generation.costPico > roomPico) return { kind: "short", chargeablePico: roomPico };
      return { kind: (await spending.commit(generation.id, generation)) ? "settled" : "no_hold" };
    },

    release: (id, generation) => spending.giveUp(id, generation),
  };
}

/** For work that is free: the tokens are shown, and not claimed. */
export function onlookerOf(ctx: Context, set: TokenSet): Payer {
  return {
    ...anonymous(set),
    async admit() {
      return (await statesOf(ctx, set)).includes("spent") ? refuseSet("token_spent") : { kind: "held" };
    },
    settle: async () => ({ kind: "no_hold" }),
    release: async () => {},
  };
}
