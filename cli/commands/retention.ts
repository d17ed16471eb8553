import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../gateway/deployment.ts";
import { Operator } from "../gateway/operator.ts";
import { UserError } from "../user-error.ts";

interface Preview {
  rule: string;
  says: string;
  due: number;
  oldest_at: string | null;
}

export const retention: Command = {
  summary: "Delete what has outlived its retention rule",
  usage: `

  --dry-run    only show what would go
${DEPLOYMENT_USAGE}

With --url, the token comes from ADMIN_TOKEN.`,

  async run(args) {
    const { values } = parseArgs({
      args,
      options: { ...DEPLOYMENT_OPTIONS, "dry-run": { type: "boolean" } },
    });
    const { url, token } = findDeployment(values, "ADMIN_TOKEN");
    const operator = new Operator(url, token);
    if (values["dry-run"]) {
      const rules = await operator.data<Preview[]>("GET", "/admin/retention");
      for (const { rule, due, says, oldest_at } of rules) {
        console.log(
          `${line(rule, due)} due   ${says}${oldest_at ? ` The oldest is from ${oldest_at}.` : ""}`,
        );
      }
      return console.log(
        "Nothing was changed. Durable Objects expire their own rows, and are not counted here.",
      );
    }
    const { counts, failure } = await operator.runJob("retention");
    for (const [rule, rows] of Object.entries(counts)) console.log(`${line(rule, rows)} done`);
    if (failure) throw new UserError(`some rules failed (${failure}). The gateway's log has the cause.`);
  },
};

function line(rule: string, rows: number): string {
  return rule.padEnd(24) + String(rows).padStart(8);
}
