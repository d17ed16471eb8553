import { parseArgs } from "node:util";
import { ENDPOINTS, parseBatchId } from "../../core/batches/batch.ts";
import { MAX_FAULTS } from "../../core/batches/validate.ts";
import { describeBatch, follow, type RemoteBatch } from "../batch/follow.ts";
import { checkFree, save } from "../batch/save.ts";
import { submit } from "../batch/submit.ts";
import type { Command } from "../command.ts";
import { Client } from "../gateway/client.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../gateway/deployment.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";

const OPTIONS = { ...DEPLOYMENT_OPTIONS, output: { type: "string" }, endpoint: { type: "string" } } as const;

const SOME_LINES_FAILED = 2;

export const batch: Command = {
  summary: "Run a file of requests as a batch, and save the results",
  usage: `FILE | BATCH_ID

  FILE         JSON Lines, each {"custom_id", "method", "url", "body"}
  BATCH_ID     go on following a batch that was sent before
  --output P   save P.output.jsonl and P.errors.jsonl; default FILE without .jsonl, or BATCH_ID
  --endpoint E ${ENDPOINTS.join(" or ")}; default the first line's url
${DEPLOYMENT_USAGE}

The key comes from WAYBILL_API_KEY, or else from the local stack.
The exit code is 0 if every line was served, ${SOME_LINES_FAILED} if the batch ran and some were not, and otherwise 1.`,

  async run(args) {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [subject] = positionals;
    if (!subject || positionals.length > 1) throw new UserError("give one JSONL file, or the id of a batch.");
    if (values.endpoint && !ENDPOINTS.some((known) => known === values.endpoint))
      throw new UserError(`--endpoint is ${ENDPOINTS.join(" or ")}.`);
    const prefix = values.output ?? subject.replace(/\.jsonl$/i, "");
    checkFree(prefix);
    const { url, token } = findDeployment(values, "WAYBILL_API_KEY");
    const gateway = new Client(url, token);

    const sent = parseBatchId(subject)
      ? await gateway.request<RemoteBatch>("GET", `/v1/batches/${subject}`)
      : await submit(gateway, subject, values.endpoint);
    if (sent.status === "failed") refuse(subject, sent);
    console.error(`It runs on if you stop this. To come back to it: waybill batch ${sent.id}`);
    const ended = await follow(gateway, sent);
    console.log(describeBatch(ended));
    for (const path of await save(gateway, ended, prefix)) console.log(`saved ${path}`);
    if (ended.request_counts.completed < ended.request_counts.total) process.exitCode = SOME_LINES_FAILED;
  },
};

function refuse(subject: string, { errors }: RemoteBatch): never {
  const faults = errors?.data ?? [];
  // A message can quote the file, whose control characters must not reach a terminal.
  for (const { line, message } of faults)
    console.error(`${subject}${line ? `, line ${line}` : ""}: ${printable(message)}`);
  const stopped = faults.length >= MAX_FAULTS ? ` Checking stopped after ${MAX_FAULTS} faults.` : "";
  throw new UserError(`the batch was refused. Nothing ran, and nothing was charged.${stopped}`);
}
