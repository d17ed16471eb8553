import { and, eq, inArray, sql } from "drizzle-orm";
import type { KeyShaping } from "../../core/shaping/settings.ts";
import { rowsOf } from "../bulk.ts";
import type { Database } from "../client.ts";
import { keyShaping, presetVersions, savedRoutes } from "../schema/shaping.ts";
import type { SettingsWrite } from "./settings.ts";

export type RouteRow = typeof savedRoutes.$inferSelect;
export type PresetRow = typeof presetVersions.$inferSelect;
export type KeyShapingRow = typeof keyShaping.$inferSelect;

export interface StoredShaping {
  /** By slug. */
  routes: RouteRow[];
  /** By name, and then oldest first. */
  presets: PresetRow[];
  keys: KeyShapingRow[];
}

/** In the order of `StoredShaping`. */
export function selectShaping(db: Database, accountId: string) {
  return [
    db.select().from(savedRoutes).where(eq(savedRoutes.accountId, accountId)).orderBy(savedRoutes.slug),
    db
      .select()
      .from(presetVersions)
      .where(eq(presetVersions.accountId, accountId))
      .orderBy(presetVersions.name, presetVersions.version),
    db.select().from(keyShaping).where(eq(keyShaping.accountId, accountId)),
  ] as const;
}

export function upsertRoute(row: RouteRow): SettingsWrite {
  const { sealedConfig, updatedAt } = row;
  return (db, onlyIf) =>
    db
      .insert(savedRoutes)
      .select(sql`${rowsOf(savedRoutes, [row])} where ${onlyIf}`)
      .onConflictDoUpdate({ target: savedRoutes.id, set: { sealedConfig, updatedAt } });
}

export function deleteRoute(id: string): SettingsWrite {
  return (db, onlyIf) => db.delete(savedRoutes).where(and(eq(savedRoutes.id, id), onlyIf));
}

export function insertPresetVersion(row: PresetRow): SettingsWrite {
  return (db, onlyIf) =>
    db.insert(presetVersions).select(sql`${rowsOf(presetVersions, [row])} where ${onlyIf}`);
}

export function deletePresetVersions(ids: string[]): SettingsWrite {
  return (db, onlyIf) => db.delete(presetVersions).where(and(inArray(presetVersions.id, ids), onlyIf));
}

/** Writes only the one part of a row that exists, so that an edit cannot undo a resealing. An empty row goes. */
export function writeKeyShaping(row: KeyShapingRow, part: keyof KeyShaping): SettingsWrite {
  const isEmpty = !row.routing && !row.guardrails && !row.tracing;
  return (db, onlyIf) =>
    isEmpty
      ? db.delete(keyShaping).where(and(eq(keyShaping.id, row.id), onlyIf))
      : db
          .insert(keyShaping)
          .select(sql`${rowsOf(keyShaping, [row])} where ${onlyIf}`)
          .onConflictDoUpdate({ target: keyShaping.id, set: { [part]: row[part] } });
}
