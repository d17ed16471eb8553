/** One call's hold on one idempotency key. */
export interface Ticket {
  /** A keyed digest of the idempotency key. */
  id: string;
  callId: string;
}

export interface Claim {
  callId: string;
  /** A keyed digest of the request. */
  fingerprint: string;
  claimedAt: number;
  /** How many parts its reply was stored in; 0 until all of them are. */
  parts: number;
  /** Whether that reply is known to have been charged for. */
  isConfirmed: boolean;
}

/** The Guard object's methods. Each is safe to repeat. Those that take a ticket do nothing once another call has the key. */
export interface GuardApi {
  /** Takes the key if it is free, or if the claim `dead` is still as it was read. Gives the claim that then stands. */
  claim(ticket: Ticket, fingerprint: string, dead: Claim | null): Promise<Claim>;
  read(id: string): Promise<Claim | null>;
  /** Stores some of a reply's `total` parts, in order. False if the key is no longer this call's. */
  keep(ticket: Ticket, first: number, sealed: Uint8Array[], total: number): Promise<boolean>;
  confirm(ticket: Ticket): Promise<void>;
  free(ticket: Ticket): Promise<void>;
  part(callId: string, index: number): Promise<Uint8Array | null>;
}
