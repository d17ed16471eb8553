import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { examine } from "../doctor/checks.ts";
import { httpUrlOf } from "../flags.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../gateway/deployment.ts";
import { Operator } from "../gateway/operator.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";

export const doctor: Command = {
  summary: "Check a deployment's secrets, migrations, cron, books and egress",
  usage: `[URL]

  --echo URL   a server of your own that answers a POST with the headers that it got
${DEPLOYMENT_USAGE}

With a URL, the token comes from ADMIN_TOKEN. It exits with 1 if a check fails.`,

  async run(args) {
    const options = { ...DEPLOYMENT_OPTIONS, echo: { type: "string" } } as const;
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    if (positionals.length > (values.url ? 0 : 1))
      throw new UserError("give one gateway: waybill doctor URL.");
    const echoUrl = values.echo === undefined ? undefined : httpUrlOf(values.echo, "--echo");
    const { url, token } = findDeployment({ ...values, url: positionals[0] ?? values.url }, "ADMIN_TOKEN");

    const failures: string[] = [];
    for await (const [name, { verdict, says }] of examine(new Operator(url, token), echoUrl)) {
      // The words may be those of whatever answers at that URL.
      console.log(`${verdict.padEnd(8)} ${name.padEnd(11)} ${printable(says)}`);
      if (verdict === "FAILED") failures.push(name);
    }
    if (failures.length > 0) throw new UserError(`these checks failed: ${failures.join(", ")}.`);
  },
};
