import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { migrate } from "drizzle-orm/pglite/migrator";
import { MIGRATIONS } from "../project.ts";
import { type Postgres, postgresOf } from "./backend.ts";

export async function openEmbedded(dir: string): Promise<Postgres> {
  if (!existsSync(dir)) await createEmbedded(dir, async () => undefined);
  const pglite = await PGlite.create(dir);
  await migrate(drizzle(pglite), { migrationsFolder: MIGRATIONS });
  return adapt(pglite);
}

async function adapt(pglite: PGlite): Promise<Postgres> {
  await pglite.exec("set time zone 'UTC'");

  // Neon's protocol carries text both ways, so PGlite must convert nothing.
  const asText = (types: object) =>
    Object.fromEntries(Object.keys(types).map((id) => [id, (text: string) => text]));
  const options = {
    rowMode: "array",
    parsers: asText(pglite.parsers),
    serializers: asText(pglite.serializers),
  } as const;
  return postgresOf({
    transact: (work) =>
      pglite.transaction((transaction) =>
        work(async (query, params = []) => {
          const { fields, rows, affectedRows } = await transaction.query(query, params, options);
          return { fields, rows, rowCount: affectedRows || rows.length };
        }),
      ),
    close: () => pglite.close(),
  });
}

/** Made and filled aside and then moved, so that an interruption leaves no half-made database. */
export async function createEmbedded<Value>(
  dir: string,
  fill: (empty: Postgres) => Promise<Value>,
): Promise<Value> {
  const draft = `${dir}.new`;
  const discard = () => rm(draft, { recursive: true, force: true });
  await discard();
  const postgres = await adapt(await PGlite.create(draft));
  try {
    const value = await fill(postgres).finally(postgres.close);
    await rename(draft, dir);
    return value;
  } catch (error) {
    await discard();
    throw error;
  }
}
