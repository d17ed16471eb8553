import type { JSONWebKeySet } from "jose";
import { AuditPage } from "../../core/audit/chain.ts";
import { checkChain, checkSeals, type Expectations } from "../../core/audit/check.ts";
import { parseObject } from "../../core/json/types.ts";
import { firstFault } from "../../core/json/validate.ts";
import { readTextFile } from "../files/text.ts";
import { Client } from "../gateway/client.ts";
import type { Deployment } from "../gateway/deployment.ts";
import { UserError } from "../user-error.ts";

const WITHOUT_LOG =
  "Not proved: that the database's owner has not rewritten the chain or cut its end, since no transparency log was read. To know that, give this last hash to --expect next time.";

function asPage(json: unknown, source: string): AuditPage {
  const { data, error } = AuditPage.safeParse(json);
  if (data) return data;
  const { field, reason } = firstFault(error);
  throw new UserError(`${source} is not an audit export: ${field}: ${reason}.`);
}

async function readJsonFile(path: string) {
  const json = parseObject(await readTextFile(path));
  if (!json) throw new UserError(`${path} is not one JSON object. Save each reply in a file of its own.`);
  return json;
}

export function readAuditFiles(paths: string[]): Promise<AuditPage[]> {
  return Promise.all(paths.map(async (path) => asPage(await readJsonFile(path), path)));
}

interface Whose {
  operator?: boolean;
  team?: string;
  agent?: string;
}

function pathOf({ operator, team, agent }: Whose): string {
  if (agent && (operator || team)) throw new UserError("--agent goes with neither --operator nor --team.");
  if (operator) return "/admin/audit";
  if (agent) return `/api/v1/agents/${encodeURIComponent(agent)}/events`;
  return team ? `/api/v1/teams/${encodeURIComponent(team)}/audit` : "/api/v1/audit";
}

export async function fetchAudit({ url, token }: Deployment, of: Whose) {
  const gateway = new Client(url, token);
  const pages: AuditPage[] = [];
  for (let cursor: string | null = ""; cursor !== null; ) {
    const path = `${pathOf(of)}?cursor=${encodeURIComponent(cursor)}`;
    const page = asPage(await gateway.request("GET", path), "the reply");
    pages.push(page);
    cursor = page.next_cursor;
  }
  return { pages, keys: await gateway.request<JSONWebKeySet>("GET", "/.well-known/jwks.json") };
}

/** What the reader knows from outside the export. */
interface Knowledge extends Expectations {
  /** Compares a sound chain with the heads that the transparency log has. */
  checkInLog?: ((pages: AuditPage[], wasPurged?: boolean) => Promise<string[]>) | null;
}

/** Says what was and was not proved, or throws at the first break. */
export async function checkAudit(
  pages: AuditPage[],
  keys: JSONWebKeySet | null,
  known: Knowledge = {},
): Promise<string[]> {
  const { chain, checkpoint, head, count } = checkChain(pages, known);
  if (keys) await checkSeals(pages, keys);
  const fromLog = await known.checkInLog?.(pages, known.wasPurged);

  return [
    `The chain of ${JSON.stringify(chain)} is sound: ${count} entries, ending at ${head.seq} with ${head.hash}.`,
    ...(checkpoint.seq > 0
      ? [
          `Entries up to ${checkpoint.seq} were purged, and their age cannot be checked. The rest follow from their checkpoint.`,
        ]
      : []),
    keys
      ? `The gateway signed both of its ends.${fromLog ? "" : ` ${WITHOUT_LOG}`}`
      : "Not proved: that the gateway made this export, since whoever edits a file can hash it again. Give --keys to check its signature.",
    ...(fromLog ?? []),
  ];
}
