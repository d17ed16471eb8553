import { and, inArray, isNotNull, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Database } from "../client.ts";
import { apiKeys } from "../schema/keys.ts";

export async function deletedKeys(db: Database, hashes: string[]): Promise<string[]> {
  const rows = await db
    .select({ hash: apiKeys.hash })
    .from(apiKeys)
    .where(and(inArray(apiKeys.hash, hashes), isNotNull(apiKeys.deletedAt)));
  return rows.map(({ hash }) => hash);
}

/** Whether a column of hashes names a key, or a session that it opened. Those are found by their line, which has an index. */
export function isKeys(column: SQLWrapper, hash: string): SQL {
  return sql`${column} in (select ${hash}::text union all select hash from api_keys
    where parent = ${hash} and line = (select coalesce(line, hash) from api_keys where hash = ${hash}))`;
}
