import { parseArgs } from "node:util";
import type { Command } from "../command.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../deployment.ts";
import { readTextFile } from "../text-file.ts";
import { UserError } from "../user-error.ts";
import { checkAudit, fetchAudit, readAuditFiles, readKeysFile } from "../verify/audit.ts";
import { openAuditLog } from "../verify/audit-log.ts";

const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  keys: { type: "string" },
  operator: { type: "boolean" },
  expect: { type: "string" },
  "was-purged": { type: "boolean" },
  "log-key": { type: "string" },
  witness: { type: "string", multiple: true },
  checkpoint: { type: "string" },
} as const;

export const verify: Command = {
  summary: "Check an audit chain",
  usage: `audit [FILE...]

  FILE           saved replies of /api/v1/audit, in order; with none, the chain is fetched
  --keys FILE    a saved /.well-known/jwks.json, to check the gateway's signature
  --expect HASH  the last hash of an earlier check, which must still be in the chain
  --was-purged   accept a purge, although AUDIT_RETENTION is no longer set
  --operator     fetch the operator's chain with ADMIN_TOKEN, not an account's with WAYBILL_API_KEY
  --log-key KEY      the log's key, from /tlog/key, as you saw it earlier
  --witness KEY      a witness that must have cosigned the log; may be repeated
  --checkpoint FILE  a saved /tlog/checkpoint, which the log must still contain
${DEPLOYMENT_USAGE}`,

  async run(args) {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [subject, ...files] = positionals;
    if (subject !== "audit") throw new UserError("say what to verify: `waybill verify audit`.");
    const trust = {
      logKey: values["log-key"],
      witnesses: values.witness,
      checkpoint:
        values.checkpoint && `${(await readTextFile(values.checkpoint)).replaceAll("\r\n", "\n").trim()}\n`,
    };
    if (files.length > 0 && Object.values(trust).some(Boolean))
      throw new UserError("the log is compared only with a chain that is fetched. Leave out the files.");
    const gateway =
      files.length > 0 ? null : findDeployment(values, values.operator ? "ADMIN_TOKEN" : "WAYBILL_API_KEY");
    const checkInLog = gateway && (await openAuditLog(gateway.url, trust));
    const evidence = gateway
      ? await fetchAudit(gateway, values.operator ?? false)
      : { pages: await readAuditFiles(files), keys: null };
    const keys = values.keys ? await readKeysFile(values.keys) : evidence.keys;
    const known = { expect: values.expect, wasPurged: values["was-purged"], checkInLog };
    for (const line of await checkAudit(evidence.pages, keys, known)) console.log(line);
  },
};
