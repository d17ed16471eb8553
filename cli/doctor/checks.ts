import type { Echo, Setup } from "../../core/operations/reports.ts";
import type { Operator } from "../gateway/operator.ts";
import { countOutside, countUnopenable } from "../secret/reseal.ts";
import { UserError } from "../user-error.ts";
import { type Finding, failed, notRun, passed } from "./finding.ts";
import { type JobStatus, judgeFailures, judgeFreshness } from "./jobs.ts";

/** From a range for documentation (RFC 5737). A local caller's own address is also the Worker's, and would prove nothing. */
const LOCAL_CALLER = "198.51.100.77";

interface Patient {
  operator: Operator;
  setup: Setup;
  echoUrl: string | undefined;
}

type Check = (patient: Patient) => Finding | Promise<Finding>;
type Stored = NonNullable<Setup["stored"]>;

const withDatabase =
  (check: (patient: Patient, stored: Stored) => ReturnType<Check>): Check =>
  (patient) =>
    patient.setup.stored
      ? check(patient, patient.setup.stored)
      : notRun("It needs a migrated database that answers.");

const jobsOf = (operator: Operator) => operator.data<JobStatus[]>("GET", "/admin/jobs");

const CHECKS: Record<string, Check> = {
  migrations: ({ setup }) => judgeMigrations(setup.migrations),
  secrets: withDatabase(checkSecrets),
  cron: withDatabase(async ({ operator, setup }) => judgeFreshness(await jobsOf(operator), setup)),
  jobs: withDatabase(async ({ operator }) => judgeFailures(await jobsOf(operator))),
  books: withDatabase(checkBooks),
  payouts: withDatabase((_, { holds_payouts }) =>
    holds_payouts
      ? failed(
          "None is signed since the restore. Go through GET /admin/restore, and then POST /admin/restore/release.",
        )
      : passed("No restore is holding them."),
  ),
  address: checkAddress,
};

/** Every check, in order, whatever becomes of the others. */
export async function* examine(operator: Operator, echoUrl?: string): AsyncIterable<[string, Finding]> {
  const setup = await operator.setup().catch(messageOf);
  const isThere = typeof setup !== "string";
  yield [
    "gateway",
    isThere
      ? passed("It answers, its secrets are set and strong, and it takes ADMIN_TOKEN.")
      : failed(`${setup.replace(/\.?$/, ".")} Check the URL, ADMIN_TOKEN and \`wrangler secret list\`.`),
  ];
  for (const [name, check] of Object.entries(CHECKS)) {
    const run = async () => (isThere ? check({ operator, setup, echoUrl }) : notRun("It needs the gateway."));
    yield [name, await run().catch((error) => failed(messageOf(error)))];
  }
}

function messageOf(error: unknown): string {
  if (error instanceof UserError) return error.message;
  throw error;
}

function judgeMigrations({ known, applied }: Setup["migrations"]): Finding {
  if (applied === null)
    return failed("The database does not answer the Worker. Check it, and the DATABASE_URL secret.");
  if (applied < known)
    return failed(`The database lacks ${known - applied} of ${known}. Run \`waybill migrate\`.`);
  if (applied > known)
    return failed(
      `The database has ${applied - known} that the Worker does not know. Deploy the later release.`,
    );
  return passed(`The database has all ${known}.`);
}

async function checkSecrets({ operator, setup }: Patient): Promise<Finding> {
  const lost = countUnopenable(setup);
  if (lost > 0)
    return failed(
      `APP_SECRET does not open ${lost} stored values. Set the secret that sealed them as APP_SECRET_PREVIOUS.`,
    );
  if (setup.previous_secret_id !== null)
    return failed(
      `A rotation is unfinished, with ${countOutside(setup, [setup.secret_id])} values under APP_SECRET_PREVIOUS. Run \`waybill rotate-secret\` to its end.`,
    );
  await operator.request("GET", "/ready");
  return passed(
    `Everything is sealed under APP_SECRET (id ${setup.secret_id}), and the gateway's keys open.`,
  );
}

async function checkBooks({ operator }: Patient): Promise<Finding> {
  const { accounts, mismatches } = await operator.reconcile();
  const [first] = mismatches;
  if (!first) return passed(`Objects, ledger and receipts agree, in ${accounts} account(s).`);
  return failed(
    `${mismatches.length} mismatch(es). The first is ${first.kind}, in ${first.account_id}: ${first.detail} GET /admin/reconcile lists them all.`,
  );
}

async function checkAddress({ operator, setup, echoUrl }: Patient): Promise<Finding> {
  if (!echoUrl)
    return notRun("Give --echo URL: a server of your own that answers a POST with the headers that it got.");
  const headers = setup.on_cloudflare ? {} : { "cf-connecting-ip": LOCAL_CALLER };
  const echo = await operator.data<Echo>("POST", "/admin/echo", { url: echoUrl }, headers);
  if (echo.status === null)
    return failed(
      "The echo server gave the Worker no whole reply of up to 64 KB in 10 seconds. Check its URL.",
    );
  if (echo.shows_address)
    return failed(
      "Your address reached the echo server, so callers' reach providers. Put a proxy that drops it before each provider.",
    );
  if (!echo.shows_headers)
    return failed(
      `The echo server's reply (status ${echo.status}) lacks the headers that it was sent. It must show them all, Authorization too.`,
    );
  if (echo.shows_address === null)
    return notRun("The gateway was told no address of yours. Ask it directly.");
  return passed("The echo server showed the Worker's headers, and your address is not in its reply.");
}
