import { eq } from "drizzle-orm";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { Business } from "../../core/statements/business.ts";
import { newValues } from "../bulk.ts";
import type { Database } from "../client.ts";
import { businessDetails } from "../schema/statements.ts";
import { appendAudit } from "./audit.ts";

const { accountId: owner, name, address, taxId, reference } = businessDetails;

export async function readBusiness(db: Database, accountId: string): Promise<Business | null> {
  const [row] = await db
    .select({ name, address, tax_id: taxId, reference })
    .from(businessDetails)
    .where(eq(owner, accountId));
  return row ?? null;
}

/** Null deletes the details. */
export async function writeBusiness(
  db: Database,
  accountId: string,
  business: Business | null,
  event: AuditEvent,
): Promise<void> {
  const write = business
    ? db
        .insert(businessDetails)
        .values({ ...business, accountId, taxId: business.tax_id })
        .onConflictDoUpdate({ target: owner, set: newValues(businessDetails) })
    : db.delete(businessDetails).where(eq(owner, accountId));
  await db.batch([write, appendAudit(db, accountId, [event])]);
}
