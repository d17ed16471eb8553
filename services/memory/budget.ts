import { fail } from "../../core/errors.ts";
import { SECOND_MS } from "../../core/time.ts";
import { log } from "../log.ts";

// An isolate has 128 MB for all its requests, and the platform ends them together when it has no more. A Worker
// cannot ask how much is in use, so each request says what it is about to hold. `npm run bench:heap` checks the sums.

const KB = 1024;
const MB = 1024 * KB;

/** The rest is for the Worker's code and its caches. */
const BUDGET_BYTES = 88 * MB;
/** A large request must leave the difference to small ones. */
const LARGE_BUDGET_BYTES = 72 * MB;
const SMALL_BYTES = 256 * KB;
/** Beside no more than this, a request is served whatever its size. It could never be served otherwise. */
const NEARLY_IDLE_BYTES = 8 * MB;
/** For one sender's unfinished bodies, which nobody has paid for yet. It is room for one of the largest. */
const ARRIVING_BYTES = 20 * MB;

// The platform may drop a request without running its `finally`. Its timers stop then, and so its lease runs out.
const RENEW_MS = 5 * SECOND_MS;
const LEASE_MS = 30 * SECOND_MS;

const WAIT_MS = 25;
/** A line for each refusal would add to the load that caused it. */
const LOG_EVERY_MS = 10 * SECOND_MS;

/** Those that hold anything. */
const shares = new Set<Share>();
let totalBytes = 0;
const shed = { unlogged: 0, loggedAt: 0 };

/** What one request, alarm or job holds of its isolate's memory. */
export class Share {
  /** Work that no caller is waiting for is counted and never refused, since nobody would send it again. */
  hasCaller = false;
  /** Nor is a request that has had a call admitted: its caller would pay for that call twice. */
  isAdmitted = false;
  /** Set while its body is arriving: an account's id, or one word for all who have none. */
  sender: string | null = null;
  #bytes = 0;
  /** What it adds to the total. One that was let in alone must not shut the small ones out. */
  #counted = 0;
  #renewedAt = 0;
  #stopRenewing: (() => void) | null = null;
  /** Its claims that are taking in a large reply. */
  readonly receiving = new Set<Claim>();

  claim(): Claim {
    return new Claim(this);
  }

  hasRoomFor(more: number): boolean {
    if (this.#fits(more)) return true;
    const lapsedAt = Date.now() - LEASE_MS;
    for (const share of shares) if (share !== this && share.#renewedAt < lapsedAt) share.#count(0);
    return this.#fits(more);
  }

  add(bytes: number): void {
    this.#bytes += bytes;
    this.#renew();
    if (this.#bytes > SMALL_BYTES) {
      this.#stopRenewing ??= this.keepRenewing();
    } else {
      this.#stopRenewing?.();
      this.#stopRenewing = null;
    }
  }

  /**
   * For a wait that can outlast the lease. Call the result when it is over. A small share is not renewed
   * otherwise, because a timer would stop the platform from ending a request that has hung.
   */
  keepRenewing(): () => void {
    const timer = setInterval(() => this.#renew(), RENEW_MS);
    return () => clearInterval(timer);
  }

  #fits(more: number): boolean {
    const wanted = this.#bytes + more;
    const others = totalBytes - this.#counted;
    if (this.sender !== null && this.#arriving() + wanted > ARRIVING_BYTES && this.#arriving() > 0)
      return false;
    return (
      others <= NEARLY_IDLE_BYTES ||
      others + wanted <= (wanted <= SMALL_BYTES ? BUDGET_BYTES : LARGE_BUDGET_BYTES)
    );
  }

  /** What its sender's other requests hold. */
  #arriving(): number {
    let bytes = 0;
    for (const share of shares) if (share !== this && share.sender === this.sender) bytes += share.#counted;
    return bytes;
  }

  #renew(): void {
    this.#renewedAt = Date.now();
    this.#count(Math.min(this.#bytes, LARGE_BUDGET_BYTES));
  }

  #count(bytes: number): void {
    totalBytes += bytes - this.#counted;
    this.#counted = bytes;
    if (bytes > 0) shares.add(this);
    else shares.delete(this);
  }
}

/** A part of a share that comes and goes as one, such as a body or a call. Each size replaces the last. */
export class Claim {
  readonly #share: Share;
  #bytes = 0;

  constructor(share: Share) {
    this.#share = share;
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** Throws `overloaded` unless there is room now. It takes none. */
  check(bytes: number): void {
    if (!this.#share.hasCaller || this.#share.isAdmitted || this.#fits(bytes)) return;
    noteShed();
    const message =
      "The gateway has too little free memory for this request, because of others in progress. Send it again in a few seconds, or send less.";
    // Requests that were refused together should not come back together.
    fail("overloaded", message, { retryAfter: String(1 + Math.floor(Math.random() * 4)) });
  }

  /** Takes the room, or throws `overloaded`. */
  take(bytes: number): void {
    this.check(bytes);
    this.set(bytes);
  }

  /**
   * For a provider's reply, which is owed for and so cannot be refused. It waits for room while another reply is
   * being taken in, since that will make some. So only one at a time can overdraw the budget. `set` ends its turn.
   */
  async takeInTurn(bytes: number, signal: AbortSignal): Promise<void> {
    const isAnotherReceiving = () =>
      [...shares].some((share) => share !== this.#share && share.receiving.size > 0);
    while (!this.#fits(bytes) && isAnotherReceiving()) {
      this.#share.receiving.delete(this);
      signal.throwIfAborted();
      // One request cannot wake another.
      await scheduler.wait(WAIT_MS);
    }
    this.set(bytes);
    this.#share.receiving.add(this);
  }

  /** For what is held already, room or not. */
  set(bytes: number): void {
    this.#share.receiving.delete(this);
    this.#share.add(bytes - this.#bytes);
    this.#bytes = bytes;
  }

  release(): void {
    this.set(0);
  }

  #fits(bytes: number): boolean {
    return bytes <= this.#bytes || this.#share.hasRoomFor(bytes - this.#bytes);
  }
}

function noteShed(): void {
  shed.unlogged++;
  if (Date.now() - shed.loggedAt < LOG_EVERY_MS) return;
  log("requests_shed", { requests: shed.unlogged });
  shed.unlogged = 0;
  shed.loggedAt = Date.now();
}
