import { Buffer } from "node:buffer";
import * as z from "zod";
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
  const run = (...command: string[]) => runCommand(config, url, token, command);
  const entryKey = (id: string) => `waybill:cache:entry:${id}`;
  return {
    async read(id) {
      const sealed = await run("get", entryKey(id));
      return sealed === null ? null : Buffer.from(String(sealed), "base64");
    },
    async write(id, sealed, expiresAt) {
      const now = Date.now();
      const keys = [entryKey(id), `waybill:cache:blocks:${owner}`];
      const text = Buffer.from(sealed).toString("base64");
      const values = [id, text, now, Math.max(expiresAt - now, 1), blocksOf(sealed), MAX_BLOCKS_PER_KEY];
      return (await run("eval", WRITE, String(keys.length), ...keys, ...values.map(String))) === 1;
    },
  };
}

/** A refusal has `error` in place of this. */
const Reply = z.object({ result: z.union([z.string(), z.number(), z.null()]) });

/** Upstash's REST API takes a command as a JSON array. Its own client would add a quarter of a megabyte to the Worker. */
async function runCommand(config: Config, url: string, token: string, command: string[]) {
  const response = await send(config, {
    url,
    chosenBy: "operator",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(command),
    signal: AbortSignal.timeout(STORE_TIMEOUT_MS),
  });
  return Reply.parse(JSON.parse((await readText(response, 2 * MAX_ENTRY_BYTES)) ?? "")).result;
}
