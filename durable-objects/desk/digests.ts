import { digestCard, type Suppression, type Tally } from "../../core/courier/alerts.ts";
import { msOf } from "../../core/courier/config.ts";
import { randomHex } from "../../services/bytes.ts";
import type { Context } from "../../services/context.ts";
import type { AlertReport } from "../../services/courier/api.ts";
import { ifHopeless, postOnce, retryAfterFault } from "../../services/courier/platform.ts";
import { platformOf } from "../../services/courier/setup.ts";
import { Rows } from "../rows.ts";
import type { ObjectTables } from "../tables.ts";
import { DIGESTS } from "./schema.ts";

/** Further names are counted together. */
const MAX_TALLIES = 100;

interface Digest {
  id: string;
  connection: string;
  channel: string;
  tallies: string;
  dueAt: number;
  isTried: number | null;
}

/** A channel's outbox. A digest gathers until it is due, and is then posted once. */
export class Digests {
  readonly #rows: Rows<Digest>;

  constructor(tables: ObjectTables) {
    this.#rows = new Rows(tables, DIGESTS);
  }

  /** Gives the time at which its digest is due. */
  count({ connection, channel, name, limits }: AlertReport, why: Suppression, now: number): number {
    const fresh = {
      id: `digest/${randomHex(16)}`,
      connection,
      channel,
      tallies: "[]",
      dueAt: now + msOf(limits.digest_after),
    };
    const digest = this.#rows.first("due_at > ?", now) ?? fresh;
    const tallies: Tally[] = JSON.parse(digest.tallies);
    const find = (name: string) => tallies.find((one) => one.name === name && one.why === why);
    const counted = find(name) || tallies.length < MAX_TALLIES ? name : "";
    const tally = find(counted);
    if (tally) tally.alerts++;
    else tallies.push({ name: counted, why, alerts: 1 });
    this.#rows.put({ ...digest, tallies: JSON.stringify(tallies) });
    return digest.dueAt;
  }

  /** Posts the oldest that is due, and gives the time at which to come back. */
  async post(ctx: Context): Promise<number> {
    const oldest = () => this.#rows.first("true order by due_at");
    const digest = oldest();
    if (!digest || digest.dueAt > Date.now()) return digest?.dueAt ?? Infinity;
    const { id, connection, channel, tallies, isTried, dueAt } = digest;
    try {
      const platform = await platformOf(ctx, connection);
      await postOnce(platform, { channel, thread: null }, id, digestCard(JSON.parse(tallies)), {
        wasTried: isTried === 1,
        noteTried: (isTried) => this.#rows.update(id, { isTried: Number(isTried) }),
      }).catch(ifHopeless(null));
    } catch (error) {
      return retryAfterFault("courier_digest", error, dueAt);
    }
    this.#rows.delete("id = ?", id);
    return oldest()?.dueAt ?? Infinity;
  }
}
