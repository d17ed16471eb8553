// Promise 2: one call, one charge, one receipt, through a crash at any point.
import { join } from "node:path";
import { test } from "vitest";
import { openEmbedded } from "../../cli/postgres/embedded.ts";
import { survivesKills } from "../support/crash.ts";
import { readyDataDir } from "../support/database.ts";

test("after kill -9 under load, every receipt that a client saw has exactly one charge", async () => {
  const dir = readyDataDir();
  await survivesKills(["--data", dir], async (query) => {
    const database = await openEmbedded(join(dir, "postgres"));
    const [{ rows }] = await database.run([{ query, params: [] }]);
    await database.close();
    return rows;
  });
});
