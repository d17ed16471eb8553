import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readWranglerFile } from "../../cli/project.ts";

export const BINDINGS = readWranglerFile().durable_objects.bindings;

/** The `wrapper` of a gateway that `probeOf` can look into. */
export const PROBE_WRAPPER = [
  readFileSync(new URL("probe-worker.js", import.meta.url), "utf8"),
  ...BINDINGS.map(({ class_name }) => `export const ${class_name} = probed(built.${class_name});`),
].join("\n");

/** SQLite's and the platform's own tables are not ours to declare, or to read. */
const OUR_TABLES = String.raw`select name from sqlite_master where type = 'table'
  and name not like '\_cf\_%' escape '\' and name not like 'sqlite\_%' escape '\' and name not like '\_\_miniflare%' escape '\'`;

export function probeOf(gateway) {
  const ask = async (question) => {
    const response = await fetch(`${gateway.url}/probe`, { method: "POST", body: JSON.stringify(question) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
  const objectAt = (address) => {
    const call = (method, ...args) => ask({ ...address, method, args });
    const sql = (query, ...params) => call("probeSql", query, params);
    return {
      ...address,
      sql,
      tables: async () => (await sql(OUR_TABLES)).map(({ name }) => name),
      keyValues: () => call("probeKeyValues"),
      alarm: () => call("probeAlarm"),
      ring: () => call("probeRing"),
    };
  };
  return {
    /** Moves the Worker's clock on, and gives its new time. Postgres keeps the true time. */
    skip: (ms) => ask({ skipMs: ms }),
    object: (binding, name) => objectAt({ binding, name }),
    /** Every object that has stored anything. */
    allObjects: () =>
      BINDINGS.flatMap(({ name: binding, class_name }) => {
        const dir = join(gateway.dataDir, "objects", `waybill-${class_name}`);
        const ids = (existsSync(dir) ? readdirSync(dir) : []).flatMap(
          (file) => file.match(/^[0-9a-f]{64}(?=\.sqlite$)/) ?? [],
        );
        return ids.map((id) => objectAt({ binding, id }));
      }),
  };
}
