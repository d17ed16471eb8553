import { toFile } from "openai";
import { expect } from "vitest";
import { eventually } from "./gateway.ts";
import { probeOf } from "./probe.ts";

export const hexOf = ({ id }) => id.slice(-32);
export const codesOf = ({ failures }) => failures.map((line) => line.error.code);

export function batchSteps(gateway) {
  const setUp = (options, credit) => Promise.all([gateway.account(credit), gateway.offer(options)]);
  const skip = (ms) => probeOf(gateway).skip(ms);
  const objectOf = (batchOrFile) => probeOf(gateway).object("BATCHES", hexOf(batchOrFile));

  const probe = (binding, name, method, ...args) =>
    gateway.anonymous.request("POST", "/probe", { binding, name, method, args });

  const runJob = (name) => gateway.admin.data("POST", `/admin/jobs/${name}/run`);

  const upload = async (client, text) =>
    client.openai().files.create({ purpose: "batch", file: await toFile(Buffer.from(text), "in.jsonl") });

  const rowsOf = (batch) => gateway.db.sql("select * from batches where id = $1", hexOf(batch));

  async function keysOf(batch) {
    const rows = await gateway.db.sql(
      "select id from data_keys where id like $1 order by id",
      `%${hexOf(batch)}%`,
    );
    return rows.map(({ id }) => id.split("/")[1]);
  }

  /** Waits until this many lines are waiting, with none running, and then lets the time pass. */
  async function waitOut(batch, lines, ms) {
    const query = "select 1 from lines where call_id is null and not_before > ?";
    await eventually(async () => expect(await objectOf(batch).sql(query, await skip(0))).toHaveLength(lines));
    await skip(ms);
    await objectOf(batch).ring();
  }

  return { waitOut, setUp, skip, objectOf, probe, runJob, upload, rowsOf, keysOf };
}
