import { NeonDbError, neon, neonConfig } from "@neondatabase/serverless";
import { DrizzleQueryError } from "drizzle-orm";
import { drizzle, type NeonHttpDatabase } from "drizzle-orm/neon-http";

export type Database = NeonHttpDatabase;

/** The driver has no time-out of its own. */
const QUERY_TIMEOUT_MS = 30_000;

/** `httpEndpoint` is for a Postgres that is not Neon's, behind a proxy that speaks Neon's protocol. */
export function connect(url: string, httpEndpoint: string | undefined): Database {
  if (httpEndpoint) neonConfig.fetchEndpoint = httpEndpoint;
  neonConfig.fetchFunction = (endpoint: string, init: RequestInit) =>
    fetch(endpoint, { ...init, signal: AbortSignal.timeout(QUERY_TIMEOUT_MS) });
  return drizzle(neon(url));
}

/**
 * The SQLSTATE of a database error, "unreachable" if it has none, and null for any other error.
 * Nothing else of such an error may be shown or logged: it quotes the query's values.
 */
export function databaseFault(error: unknown): string | null {
  const cause = error instanceof DrizzleQueryError ? error.cause : error;
  if (cause instanceof NeonDbError) return cause.code ?? "unreachable";
  return error instanceof DrizzleQueryError ? "unreachable" : null;
}

export function isUniqueViolation(error: unknown): boolean {
  return databaseFault(error) === "23505";
}

/** An update that matches nothing does not stop its batch, so one that must do so writes a null where none may be. */
export function unlessOvertaken(batch: Promise<unknown>): Promise<boolean> {
  return unlessFault("23502", batch);
}

/** False if the write met a row that has its key. */
export function unlessTaken(write: Promise<unknown>): Promise<boolean> {
  return unlessFault("23505", write);
}

async function unlessFault(code: string, write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (databaseFault(error) === code) return false;
    throw error;
  }
}

/** Undefined table or column: the Worker is newer than the database. */
export function isUnmigrated(fault: string): boolean {
  return fault === "42P01" || fault === "42703";
}
