import { DurableObject } from "cloudflare:workers";
import { CLAIM_LIFETIME_MS } from "../../core/idempotency/rules.ts";
import type { Env } from "../../services/env.ts";
import type { Claim, GuardApi, Ticket } from "../../services/idempotency/api.ts";
import { ObjectTables } from "../tables.ts";
import { GUARD_TABLES, STORAGE_FORMAT } from "./schema.ts";

type ClaimRow = {
  call_id: string;
  fingerprint: string;
  parts: number;
  confirmed: number;
  claimed_at: number;
};

/** Decides which call has an idempotency key, and stores its reply. It is sent only digests and sealed bytes. */
export class Guard extends DurableObject<Env> implements GuardApi {
  readonly #tables = new ObjectTables(this.ctx.storage, GUARD_TABLES, STORAGE_FORMAT);

  async claim({ id, callId }: Ticket, fingerprint: string, dead: Claim | null): Promise<Claim> {
    const standing = this.#standing(id);
    // A call that has stored its reply since it was taken for dead may have been charged since, too.
    const isDead = standing?.callId === dead?.callId && standing?.parts === dead?.parts;
    if (standing && (!isDead || standing.isConfirmed)) return standing;
    if (standing) this.#dropParts(standing.callId);
    const claimedAt = Date.now();
    this.#tables.write("replace into claims values (?, ?, ?, 0, 0, ?)", id, callId, fingerprint, claimedAt);
    await this.#tables.wakeBy(claimedAt + CLAIM_LIFETIME_MS);
    return { callId, fingerprint, claimedAt, parts: 0, isConfirmed: false };
  }

  async read(id: string): Promise<Claim | null> {
    return this.#standing(id);
  }

  async keep(ticket: Ticket, first: number, sealed: Uint8Array[], total: number): Promise<boolean> {
    const claim = this.#claimOf(ticket);
    if (!claim) return false;
    for (const [offset, part] of sealed.entries()) {
      const id = `${ticket.callId}:${first + offset}`;
      this.#tables.write("replace into parts values (?, ?, ?)", id, claim.claimedAt, part);
    }
    const parts = first + sealed.length === total ? total : 0;
    this.#tables.write("update claims set parts = ? where id = ?", parts, ticket.id);
    return true;
  }

  async confirm(ticket: Ticket): Promise<void> {
    if (this.#claimOf(ticket)) this.#tables.write("update claims set confirmed = 1 where id = ?", ticket.id);
  }

  async free(ticket: Ticket): Promise<void> {
    if (!this.#claimOf(ticket)) return;
    this.#tables.write("delete from claims where id = ?", ticket.id);
    this.#dropParts(ticket.callId);
  }

  async part(callId: string, index: number): Promise<Uint8Array | null> {
    const query = "select sealed from parts where id = ?";
    const [row] = this.#tables.read<{ sealed: ArrayBuffer }>(query, `${callId}:${index}`);
    return row ? new Uint8Array(row.sealed) : null;
  }

  override alarm(): Promise<void> {
    return this.#tables.expire();
  }

  /** A claim ends on time even if the alarm is late. */
  #standing(id: string): Claim | null {
    const query = "select * from claims where id = ? and claimed_at > ?";
    const [row] = this.#tables.read<ClaimRow>(query, id, Date.now() - CLAIM_LIFETIME_MS);
    if (!row) return null;
    const { call_id: callId, fingerprint, claimed_at: claimedAt, parts, confirmed } = row;
    return { callId, fingerprint, claimedAt, parts, isConfirmed: confirmed === 1 };
  }

  #claimOf({ id, callId }: Ticket): Claim | null {
    const standing = this.#standing(id);
    return standing?.callId === callId ? standing : null;
  }

  #dropParts(callId: string): void {
    // ";" follows ":", so this is every id that begins with the call's.
    this.#tables.write("delete from parts where id > ? and id < ?", `${callId}:`, `${callId};`);
  }
}
