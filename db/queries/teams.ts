import { type SQL, type SQLWrapper, sql } from "drizzle-orm";

/** Whether a column of hashes names a key that is a team's, or was until it was deleted. */
export function isTeams(keyHash: SQLWrapper, teamId: string): SQL {
  return sql`${keyHash} in (select hash from api_keys where team_id = ${teamId})`;
}
