import { afterEach } from "vitest";
import { probeOf } from "./probe.ts";

export const PATH = "/api/v1/schedules";
export const FIELDS = { name: "digest", prompt: "Hello", max_cost_usd: "0.01", cadence: { type: "hourly" } };
export const spent = async (account) => (await account.credits()).usage_pico;
export const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));

export async function schedule(owner, model, fields = {}) {
  const made = await owner.data("POST", PATH, { ...FIELDS, model, ...fields });
  const path = `${PATH}/${made.id}`;
  return {
    ...made,
    path,
    read: (reader = owner) => reader.data("GET", path),
    edit: (body, editor = owner) => editor.data("PATCH", path, body),
    runs: (reader = owner) => reader.data("GET", `${path}/runs`),
    run: (runner = owner) => runner.data("POST", `${path}/run`),
  };
}

export function useSchedules(gateway) {
  // Otherwise one test's schedules would come due in the next, and each trigger would probe its providers.
  afterEach(async () => {
    await gateway.db.sql("update schedules set next_at = null, paused_reason = 'requested'");
    await gateway.db.sql("delete from providers");
  });

  const skip = (ms) => probeOf(gateway).skip(ms);
  const skipTo = async (time) => skip(Date.parse(time) - (await skip(0)));
  const fire = () => gateway.stack.fire("* * * * *");
  const runJob = async () => (await gateway.admin.data("POST", "/admin/jobs/schedules/run")).counts;

  const count = async (rows, ...params) =>
    Number((await gateway.db.sql(`select count(*) from ${rows}`, ...params))[0].count);

  async function setUp({ offer = {}, ...fields } = {}) {
    const [account, provider] = await Promise.all([gateway.account(), gateway.offer(offer)]);
    return { account, provider, job: await schedule(account, provider.model, fields) };
  }

  /** Does something to the first of the Worker's transactions that has these words. */
  function onceAt(words, instead) {
    const { db } = gateway;
    const { run } = db;
    db.run = (queries) => {
      if (!queries.some(({ query }) => query.includes(words))) return run(queries);
      db.run = run;
      return instead((...more) => run([...queries, ...more]));
    };
  }

  return { skip, skipTo, fire, runJob, count, setUp, onceAt };
}
