import { offerIdentity, requestIdentity, splitLastTurn } from "../../core/cache/identity.ts";
import { Neighbours } from "../../core/cache/neighbours.ts";
import type { CacheWish } from "../../core/cache/wish.ts";
import { wordingOf } from "../../core/cache/wording.ts";
import type { ModelRequest } from "../../core/calls/request.ts";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import { SECOND_MS, unixSeconds } from "../../core/time.ts";
import { type Lookup, PROVIDERS, type Upstream } from "../calls/upstream.ts";
import type { Context } from "../context.ts";
import type { KeyBearer } from "../keys/api-keys.ts";
import { Entries, type Entry } from "./entries.ts";
import { recording } from "./recorder.ts";

/** In the isolate, since an object forgets after 10 idle seconds, and with Redis there is none. */
const neighbours = new Neighbours();

interface Question {
  caller: KeyBearer;
  /** The route's path. The same body at another is another request. */
  route: string;
  request: ModelRequest;
  wish: CacheWish;
}

/** Looks for a stored reply, and gives the call a way to read it or else to store its own. */
export async function lookUp(ctx: Context, question: Question): Promise<Lookup> {
  const { caller, route, request, wish } = question;
  const ttlS = Math.min(wish.ttl ?? Infinity, ctx.config.CACHE_TTL_S);
  const missed = { "x-waybill-cache": "miss", "x-waybill-cache-ttl": String(ttlS) };
  if (ttlS === 0) return { upstreamFor: () => ({ ...PROVIDERS, headers: missed }) };

  const entries = new Entries(ctx, caller);
  const id = entries.digest("request", requestIdentity(route, request));
  const near = wish.mode === "semantic" ? placeOf(entries, question) : null;
  const remember = (expiresAt: number) =>
    near && neighbours.add(near.group, { id, vector: near.vector, expiresAt });
  const readFresh = async (entryId: string) => {
    const entry = await entries.read(entryId);
    return entry && Date.now() < Math.min(entry.expiresAt, entry.storedAt + ttlS * SECOND_MS) ? entry : null;
  };

  neighbours.expire(Date.now());
  const nearId = near && neighbours.find(near.group, near.vector);
  const [same, similar] = await Promise.all([
    readFresh(id),
    nearId && nearId !== id ? readFresh(nearId) : null,
  ]);
  // Another isolate may have stored it.
  if (same) remember(same.expiresAt);
  const found = same ?? similar;

  const digestOf = (offer: Offer) => entries.digest("offer", offerIdentity(offer));
  const store = async (offer: Offer, body: Uint8Array) => {
    const storedAt = Date.now();
    const entry = { offer: digestOf(offer), storedAt, expiresAt: storedAt + ttlS * SECOND_MS, body };
    if (await entries.write(id, entry)) remember(entry.expiresAt);
  };
  return {
    hasAnswered: found ? (offer) => digestOf(offer) === found.offer : undefined,
    upstreamFor: (plan) =>
      found && plan.cached ? replaying(found, missed) : { ...recording(store), headers: missed },
  };
}

/** Where a request stands among its neighbours. Null if it can only match exactly. */
function placeOf(entries: Entries, { route, request }: Question) {
  const turn = splitLastTurn(request);
  const wording = turn && wordingOf(turn.text);
  if (!wording) return null;
  const setting = requestIdentity(route, { ...request, body: turn.rest });
  return { group: entries.digest("near", setting, wording.skeleton), vector: wording.vector };
}

function replaying({ body, storedAt }: Entry, headers: Record<string, string>): Upstream {
  const age = String(Math.max(unixSeconds(Date.now() - storedAt), 0));
  return {
    send: async () => new Response(body),
    headers: { ...headers, "x-waybill-cache": "hit", "x-waybill-cache-age": age },
  };
}
