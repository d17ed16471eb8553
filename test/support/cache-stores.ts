// The two stores, as `cacheSuite` looks into them.
import { ownerOf } from "./cache-suite.ts";
import { probeOf } from "./probe.ts";

export function objectStore(gateway) {
  const objectOf = (caller) => probeOf(gateway).object("CACHES", ownerOf(caller));
  return {
    async entries(caller) {
      const rows = await objectOf(caller).sql("select id, sealed from entries");
      return rows.map(({ id, sealed }) => ({ id, sealed: Buffer.from(sealed, "latin1") }));
    },
    replace: (caller, id, sealed) =>
      objectOf(caller).sql(`update entries set sealed = x'${sealed.toString("hex")}' where id = ?`, id),
    holdsAnything: async (caller) => (await objectOf(caller).tables()).length > 0,
    dump: () => ({}),
    catchUp: (caller) => objectOf(caller).ring(),
  };
}

export function redisStore(redis) {
  const blocksOf = (caller) => `waybill:cache:blocks:${ownerOf(caller)}`;
  const entryOf = (id) => `waybill:cache:entry:${id}`;
  const seen = new Map();
  /** Every id that the key has been seen with, since an entry that outlived its blocks must still be found. */
  async function idsOf(caller) {
    const blocks = await redis.run("ZRANGE", blocksOf(caller), 0, -1);
    const ids = new Set([...(seen.get(caller) ?? []), ...blocks.map((block) => block.split(":")[0])]);
    return [...seen.set(caller, ids).get(caller)];
  }
  const read = async (id) => ({ id, sealed: Buffer.from(await redis.run("GET", entryOf(id)), "base64") });
  return {
    entries: async (caller) => Promise.all((await idsOf(caller)).map(read)),
    replace: (_caller, id, sealed) => redis.run("SET", entryOf(id), sealed.toString("base64"), "KEEPTTL"),
    holdsAnything: async (caller) =>
      (await redis.run("EXISTS", blocksOf(caller), ...(await idsOf(caller)).map(entryOf))) > 0,
    dump: async () => ({
      "redis: all that it has": await redis.snapshot(),
      "redis: all that it was sent": JSON.stringify(redis.requests),
    }),
    catchUp() {},
  };
}
