import { and, inArray, isNotNull } from "drizzle-orm";
import type { Database } from "../client.ts";
import { apiKeys } from "../schema/keys.ts";

export async function deletedKeys(db: Database, hashes: string[]): Promise<string[]> {
  const rows = await db
    .select({ hash: apiKeys.hash })
    .from(apiKeys)
    .where(and(inArray(apiKeys.hash, hashes), isNotNull(apiKeys.deletedAt)));
  return rows.map(({ hash }) => hash);
}
