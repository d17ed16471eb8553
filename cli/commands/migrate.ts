import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { databaseUrlOf } from "../gateway/deployment.ts";

export const migrate: Command = {
  summary: "Bring a database up to this release",
  usage: `

  --database-url URL   default DATABASE_URL`,

  async run(args) {
    const { values } = parseArgs({ args, options: { "database-url": { type: "string" } } });
    const url = databaseUrlOf(values["database-url"]);
    const { openServer } = await import("../postgres/server.ts");
    await (await openServer(url)).close();
    console.log("The database is up to date.");
  },
};
