import { parseArgs } from "node:util";
import { Address } from "../../core/chain/values.ts";
import { Evidence, KeySet, type Trust } from "../../core/proofs/formats.ts";
import { type Step, verdictOf } from "../../core/proofs/report.ts";
import { checkFor, inShape, type Saved } from "../../core/proofs/saved.ts";
import { readSavedReply } from "../../core/proofs/saved-reply.ts";
import { checkpointSize } from "../../core/tlog/checkpoint.ts";
import { KEY_TYPES, parseKey } from "../../core/tlog/note.ts";
import { readBytes } from "../files/text.ts";
import { Client } from "../gateway/client.ts";
import { PublicLog } from "../gateway/public-log.ts";
import { printable } from "../terminal.ts";
import { UserError } from "../user-error.ts";
import { readSaved } from "./saved-files.ts";
import { readTrust, TRUST_OPTIONS } from "./trust.ts";

const TEXT = { type: "string" } as const;
const OPTIONS = {
  ...TRUST_OPTIONS,
  request: TEXT,
  response: TEXT,
  salt: TEXT,
  url: TEXT,
  rpc: TEXT,
  anchors: TEXT,
} as const;

export const SUBJECTS_USAGE = `[FILE...]

  FILE               a receipt, a shareable one, a proof, a statement, or the parts of a pack or their folder
  --request FILE     the request's body, exactly as it was sent
  --response FILE    the reply's body, or all that curl -i saved, which has the receipt and the salt too
  --salt HEX         the reply's X-Receipt-Salt
  --url URL          fetch the keys, and a receipt's evidence, from this gateway; without it nothing is sent
  --rpc URL          a node of the gateway's chain, on which each anchor must be recorded
  --anchors ADDRESS  the contract that records them; default: the one that --url names`;

const LABELS: Record<Step["status"], string> = {
  proved: "Proved:    ",
  not_proved: "Not proved:",
  failed: "FAILED:    ",
};

/** Checks whatever the files are, and prints each step. */
export async function verifyFiles(args: string[]): Promise<void> {
  const { values: flags, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const [saved, trust] = [await readSaved(positionals), await readTrust(flags)];
  const reply = flags.response === undefined ? undefined : readSavedReply(await readBytes(flags.response));
  saved.receipt ??= saved.cose ? undefined : reply?.receipt;
  const request = flags.request === undefined ? undefined : await readBytes(flags.request);
  const bodies = { request, response: reply?.body, salt: flags.salt?.trim() ?? reply?.salt };

  const check = checkFor(saved, bodies);
  if (!check)
    throw new UserError(
      "there is no receipt, statement or pack to check. `waybill verify --help` lists what it takes.",
    );

  const chain = await chainOf(flags);
  const { ok, steps } = await verdictOf(async (report) => {
    if (flags.url) await fetchMissing(flags.url, saved, trust);
    await check(trust, report);
    if (chain) await (await import("./chain.ts")).checkOnChain(chain.rpc, chain.contract, report);
  });
  // A file's own text can be in a step, and must not be able to start a line of its own.
  console.log(steps.map(({ status, says }) => `${LABELS[status]} ${printable(says)}`).join("\n"));
  if (!ok) process.exitCode = 1;
}

async function chainOf({ rpc, anchors, url }: { rpc?: string; anchors?: string; url?: string }) {
  if (rpc === undefined && anchors === undefined) return null;
  if (!rpc) throw new UserError("--anchors needs --rpc, the URL of a node of that chain.");
  const ask = (gateway: string) =>
    new Client(gateway, "").request<{ data: { anchors: string | null } | null }>("GET", "/api/v1/chain");
  const named = anchors ?? (url && (await ask(url)).data?.anchors);
  if (!named)
    throw new UserError(
      "--rpc needs --anchors, or the --url of a gateway that records its anchors on a chain.",
    );
  const { data: contract, error } = Address.safeParse(named);
  if (!contract) throw new UserError(`--anchors ${error?.issues[0]?.message}.`);
  return { rpc, contract };
}

/** Only the receipt is sent, and never a body. Keys that were given are not replaced. */
async function fetchMissing(url: string, saved: Saved, trust: Trust): Promise<void> {
  const gateway = new Client(url, "");
  if (!trust.logKey || !saved.receipt)
    trust.keys ??= inShape(KeySet, await gateway.request("GET", "/.well-known/jwks.json"), "its key set");
  const log = new PublicLog(url);
  trust.logKey ??= await log.key();
  if (!saved.receipt) return;
  const sizeOf = (note: string) => String(checkpointSize(note));
  // The newest checkpoint is seldom cosigned yet.
  const names = (trust.witnesses ?? []).map((key) => parseKey(key, KEY_TYPES.cosignature).name);
  const query = new URLSearchParams({
    ...(names.length > 0 && { size: sizeOf(await log.checkpoint(names)) }),
    ...(trust.checkpoint && { since: sizeOf(trust.checkpoint) }),
  });
  const { data } = await gateway.request<{ data: { evidence: unknown } }>(
    "POST",
    `/api/v1/receipts/verify?${query}`,
    { receipt: saved.receipt },
  );
  if (data.evidence) saved.evidence = inShape(Evidence, data.evidence, "its evidence");
}
