import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { inspect } from "../bench/memory.ts";
import { clientOf } from "../support/client.ts";
import { ownServer } from "../support/postgres.ts";
import { freePort, startGroup } from "../support/processes.ts";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";

/** A PostgreSQL server and a gateway on it, each of which can be killed and started again. */
export class Rig {
  /** All that the gateway has logged in its earlier lives. */
  #logged = [];
  #group = null;
  #memory = null;
  #isPostgresUp = false;

  async start(wrapperFile) {
    if (existsSync(DEBIAN_POSTGRES))
      process.env.PG_BIN ??= join(DEBIAN_POSTGRES, readdirSync(DEBIAN_POSTGRES).sort().at(-1), "bin");
    const dataDir = mkdtempSync(join(tmpdir(), "waybill-soak-"));
    this.postgres = await ownServer();
    this.options = { dataDir, database: this.postgres.url, port: await freePort(), wrapperFile };
    this.url = `http://127.0.0.1:${this.options.port}`;
    // Also after Ctrl-C, which reaches neither of them.
    process.on("exit", this.#remove);
    this.postgres.create();
    this.#isPostgresUp = true;
    await this.#startGateway();
  }

  get logs() {
    return [...this.#logged, ...(this.#group?.stderr ?? [])];
  }

  /** The isolate's heap and buffers after a collection, in MB. */
  async liveMb() {
    return (await this.#memory.live()).all;
  }

  async killAndRestart() {
    await this.#group.signal("SIGKILL");
    this.#logged = this.logs;
    await this.#startGateway();
  }

  /** Code that loads on first use is no leak, and the wall clock decides when each job first runs. */
  async loadEverything() {
    for (const { name } of await this.admin.data("GET", "/admin/jobs"))
      await this.admin.data("POST", `/admin/jobs/${name}/run`);
  }

  async withoutPostgres(work) {
    this.postgres.crash();
    this.#isPostgresUp = false;
    await work();
    this.postgres.start();
    this.#isPostgresUp = true;
  }

  async sql(query, ...values) {
    const client = new pg.Client(this.postgres.url);
    await client.connect();
    return (await client.query(query, values).finally(() => client.end())).rows;
  }

  async stop() {
    await this.#group?.signal();
    process.off("exit", this.#remove);
    this.#remove();
  }

  #remove = () => {
    this.#group?.signal();
    rmSync(this.options.dataDir, { recursive: true, force: true, maxRetries: 3 });
    if (!this.#isPostgresUp) this.postgres.start();
    this.postgres.remove();
  };

  async #startGateway() {
    const options = { ...this.options, inspectorPort: await freePort() };
    this.#group = startGroup(process.execPath, [
      "--import",
      "tsx",
      "test/soak/serve.ts",
      JSON.stringify(options),
    ]);
    this.admin = clientOf(this.url, JSON.parse(await this.#group.lineMatching(/^\{/)).adminToken);
    this.#memory = await inspect(options.inspectorPort);
  }
}
