import { Buffer } from "node:buffer";
import { Redis, type Requester } from "@upstash/redis";
import { blocksOf, MAX_BLOCKS_PER_KEY, MAX_ENTRY_BYTES, STORE_TIMEOUT_MS } from "../../core/cache/limits.ts";
import type { Config } from "../../core/variables.ts";
import { readText, send } from "../egress.ts";
import type { CacheApi } from "./api.ts";

/** A sorted set has a member for each block of a key's entries, scored by expiry, so its size is the room in use. */
const WRITE = `
local entry, blocks = KEYS[1], KEYS[2]
local id, sealed, now, ttl = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local needed, most = tonumber(ARGV[5]), tonumber(ARGV[6])
redis.call("ZREMRANGEBYSCORE", blocks, "-inf", ARGV[3])
if redis.call("ZCARD", blocks) + needed > most then return 0 end
for block = 1, needed do redis.call("ZADD", blocks, now + ttl, id .. ":" .. block) end
if redis.call("PTTL", blocks) < ttl then redis.call("PEXPIRE", blocks, ARGV[4]) end
redis.call("SET", entry, sealed, "PX", ARGV[4])
return 1`;

/** Null unless the operator has set Redis up. `owner` is a digest that stands for the API key. */
export function redisStore(config: Config, owner: string): CacheApi | null {
  const { UPSTASH_REDIS_REST_URL: url, UPSTASH_REDIS_REST_TOKEN: token } = config;
  if (!url || !token) return null;
  const redis = new Redis(throughEgress(config, url, token));
  const entryKey = (id: string) => `waybill:cache:entry:${id}`;
  return {
    async read(id) {
      const sealed = await redis.get<string>(entryKey(id));
      return sealed === null ? null : Buffer.from(String(sealed), "base64");
    },
    async write(id, sealed, expiresAt) {
      const now = Date.now();
      const keys = [entryKey(id), `waybill:cache:blocks:${owner}`];
      const text = Buffer.from(sealed).toString("base64");
      const values = [id, text, now, Math.max(expiresAt - now, 1), blocksOf(sealed), MAX_BLOCKS_PER_KEY];
      return (await redis.eval(WRITE, keys, values.map(String))) === 1;
    },
  };
}

/** The client's own transport would add telemetry, follow redirects and retry for seconds. */
function throughEgress(config: Config, url: string, token: string): Requester {
  return {
    async request({ body }) {
      const response = await send(config, {
        url,
        chosenBy: "operator",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(STORE_TIMEOUT_MS),
      });
      // A refusal has the same form as a result, and the client throws for it.
      return JSON.parse((await readText(response, 2 * MAX_ENTRY_BYTES)) ?? "");
    },
  };
}
