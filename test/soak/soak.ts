import { setTimeout as sleep } from "node:timers/promises";
import { randomFrom } from "../simulation/world.ts";
import { clientOf } from "../support/client.ts";
import { Books, CREDIT_USD } from "./books.ts";
import { startProviders } from "./providers.ts";
import { Rig } from "./rig.ts";
import { drawBatch, drawCall, send, submit } from "./traffic.ts";

const CALLS_A_SECOND = 20;
const MAX_IN_FLIGHT = 24;
const CALLS_A_BATCH = 150;
const OUTAGE_MS = 4000;
/** A caller's departure is seen at the next keep-alive but one. */
const SETTLING_MS = 5000;
/** Code that V8 compiles late, and bounded caches that are still filling. */
const ALLOWED_GROWTH_MB = 2;

/** As shares of the run. The kills are near its ends, so that one process lives long enough for a leak to show. */
const KILLS = [0.04, 0.1, 0.92];
const OUTAGES = [0.2, 0.5, 0.75];
const SAMPLES = [0.4, 0.48, 0.64, 0.72, 0.82, 0.9];

/** Calls are counted and not timed, so a slow machine does the same run, and takes longer. */
export async function soak({ minutes, seed, wrapperFile, say = () => {} }) {
  const rig = new Rig();
  let closeProviders = () => {};
  try {
    await rig.start(wrapperFile);
    closeProviders = await startProviders(rig.admin);
    const accounts = [];
    for (let opened = 0; opened < 3; opened++) {
      const { key, account_id } = await rig.admin.data("POST", "/admin/accounts", {
        credit_usd: `${CREDIT_USD}`,
      });
      accounts.push({ ...clientOf(rig.url, key), id: account_id });
    }
    const books = new Books();
    const calls = Math.round(minutes * 60 * CALLS_A_SECOND);
    const samples = await drive({ rig, books, accounts, calls, random: randomFrom(seed), say });
    await books.audit(rig, accounts);

    // What is in passing only ever adds to a sample, so the lesser of two is the fairer.
    const [early, late] = [samples.slice(0, 2), samples.slice(-2)].map((pair) =>
      Math.min(...pair.map(({ mb }) => mb)),
    );
    const growthMb = late - early;
    if (growthMb > ALLOWED_GROWTH_MB) books.faults.push(`memory grew by ${growthMb.toFixed(1)} MB`);
    const crashes = rig.logs.filter((line) => /"request_failed"/.test(line) && !/"database:/.test(line));
    return { faults: [...books.faults, ...crashes], counts: books.counts, samples, growthMb };
  } finally {
    await closeProviders();
    await rig.stop();
  }
}

async function drive({ rig, books, accounts, calls, random, say }) {
  const places = (shares) => shares.map((share) => Math.round(share * calls));
  const [kills, outages, looks] = [KILLS, OUTAGES, SAMPLES].map(places);
  const inFlight = new Set();
  const begin = (work) => {
    const running = work().finally(() => inFlight.delete(running));
    inFlight.add(running);
    return running;
  };
  const samples = [];
  let [lastNumber, lives, outage] = [0, 0, null];
  const nextNumber = () => ++lastNumber;
  const beginCall = () =>
    begin(async () => {
      const [call, life] = [drawCall(random, nextNumber(), accounts), lives];
      const seen = await send(call);
      books.noteCall(call, seen, lives !== life);
    });
  const beginBatch = () =>
    begin(async () => {
      const [batch, life, wasDown] = [drawBatch(random, nextNumber, accounts), lives, outage !== null];
      const id = await submit(batch);
      books.noteBatch(batch, id, wasDown || outage !== null || lives !== life);
    });

  for (let sent = 1; sent <= calls; sent++) {
    while (inFlight.size >= MAX_IN_FLIGHT) await Promise.race(inFlight);
    beginCall();
    if (sent % CALLS_A_BATCH === 0) beginBatch();
    if (kills.includes(sent)) {
      await outage;
      // Steady traffic has only a call or two in flight, so the kill is given a batch and a crowd to land in.
      await beginBatch();
      for (let crowd = 0; crowd < MAX_IN_FLIGHT; crowd++) beginCall();
      for (let ended = 0; ended < 4; ended++) await Promise.race(inFlight);
      say(`call ${sent}: kill -9, with ${inFlight.size} requests in flight`);
      lives++;
      await rig.killAndRestart();
      if (sent === kills.findLast((kill) => kill < looks[0])) await rig.loadEverything();
    }
    if (outages.includes(sent)) {
      await outage;
      say(`call ${sent}: Postgres is down for ${OUTAGE_MS / 1000} s`);
      outage = rig
        .withoutPostgres(() => sleep(OUTAGE_MS))
        .then(() => {
          outage = null;
        });
    }
    if (looks.includes(sent)) {
      await Promise.all(inFlight);
      await sleep(Math.min(SETTLING_MS, calls));
      samples.push({ sent, mb: await rig.liveMb() });
      say(`call ${sent}: ${samples.at(-1).mb.toFixed(1)} MB after a collection`);
    }
    await sleep(1000 / CALLS_A_SECOND);
  }
  await Promise.all([...inFlight, outage]);
  return samples;
}
