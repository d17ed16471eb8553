import { createHash } from "node:crypto";
import { Auditor } from "./auditor.ts";
import { Host } from "./host.ts";
import { Network } from "./network.ts";
import { CAPS, Traffic } from "./traffic.ts";
import { randomFrom, World } from "./world.ts";

const HOUR_MS = 3_600_000;
const ACCOUNT = `acct_${"0".repeat(24)}`;
const EVENTS_SHOWN = 12;

/**
 * Runs an account through `operations` events of traffic and faults on an empty database, and then lets it come to rest.
 * Gives counts, and a digest of all that happened. At the first broken rule it throws, with the last few events.
 */
export async function simulate({ makeSubject, postgres, seed, operations }) {
  const [world, random, auditor] = [new World(), randomFrom(seed), new Auditor(CAPS)];
  const network = new Network(world, random);
  const sql = async (query, ...params) => (await postgres.run([{ query, params }]))[0].rows;
  let failure = null;
  const onError = (error) => {
    failure ??= error;
  };
  const onCommit = async () => {
    for (const [seq, balance] of await sql(
      "select journal_seq, balance_pico from accounts where id = $1",
      ACCOUNT,
    ))
      auditor.agrees("Postgres", Number(seq), BigInt(balance));
  };
  // The object would take a broken rule for a failed write, and restart.
  const onAppend = (row) => {
    try {
      auditor.read(row);
    } catch (error) {
      onError(error);
    }
  };
  const parts = { world, random, network, accountId: ACCOUNT, sql };
  const host = new Host({ ...parts, makeSubject, postgres, onAppend, onError, onCommit });
  const traffic = new Traffic({ ...parts, auditor, worker: host.worker, ctx: host.ctx });

  const [trace, latest] = [createHash("sha256"), []];
  let steps = 0;
  async function runUntil(isDone) {
    while (!isDone()) {
      const name = await world.step().catch(onError);
      const line = `${++steps} at ${world.elapsedMs} ms: ${name}`;
      trace.update(`${line} ${auditor.seq}\n`);
      if (latest.push(line) > EVENTS_SHOWN) latest.shift();
      if (failure)
        throw new Error(`Seed ${seed}, step ${steps}: ${failure.message}\n${latest.join("\n")}`, {
          cause: failure,
        });
    }
  }
  function calmly(work) {
    let isDone = false;
    const end = () => {
      isDone = true;
    };
    const start = () => void work().then(end, onError);
    world.after(0, "calm work", start);
    return runUntil(() => isDone);
  }

  const counts = { outages: 0, jumps: 0 };
  const FAULTS = {
    restart: [1500, () => host.restart()],
    storm: [
      2000,
      () => {
        network.isStormy = random.chance(0.25);
      },
    ],
    outage: [
      20_000,
      () => {
        host.isDatabaseDown = !host.isDatabaseDown;
        if (host.isDatabaseDown) counts.outages++;
      },
    ],
    "clock jump": [
      20_000,
      () => {
        counts.jumps++;
        world.skewMs += random.below(14 * HOUR_MS) - 2 * HOUR_MS;
        host.setAlarm();
      },
    ],
  };
  function repeat(name, maxGapMs, happen) {
    world.after(random.below(maxGapMs), name, () => {
      if (network.isCalm) return;
      happen();
      repeat(name, maxGapMs, happen);
    });
  }

  try {
    network.isCalm = true;
    await calmly(() => traffic.furnish());
    network.isCalm = false;
    repeat("request", 40, () => void traffic.start().catch(onError));
    for (const [name, [maxGapMs, happen]] of Object.entries(FAULTS)) repeat(name, maxGapMs, happen);
    await runUntil(() => steps >= operations);

    [network.isCalm, host.isDatabaseDown] = [true, false];
    // With no request to help it, the object must ship all and free all by its own alarm.
    await runUntil(() => world.isIdle);
    const [[shipped]] = await sql("select journal_seq from accounts where id = $1", ACCOUNT);
    if (Number(shipped) !== auditor.seq)
      throw new Error(`Seed ${seed}: at rest, Postgres has ${shipped} of ${auditor.seq} entries`);
    await calmly(() => traffic.finish());
    const charged =
      "select generation_id, amount_pico, receipt from ledger left join generations on id = generation_id where kind = 'charge'";
    auditor.checkRecord(
      await sql(charged),
      await sql("select id from postings where target_pico <> posted_pico"),
    );
  } finally {
    host.close();
  }
  return {
    trace: trace.digest("hex"),
    counts: { steps, ...traffic.counts, ...network.counts, ...host.counts, ...counts },
  };
}
