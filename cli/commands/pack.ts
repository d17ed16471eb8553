import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import type { SavedPart } from "../../core/statements/formats.ts";
import { Day, Month, type Period, periodOfMonth } from "../../core/statements/period.ts";
import { counted, describeCharges } from "../../core/statements/tally.ts";
import type { Command } from "../command.ts";
import { Client, patiently } from "../gateway/client.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, findDeployment } from "../gateway/deployment.ts";
import { reasonOf, UserError } from "../user-error.ts";

const TEXT = { type: "string" } as const;
const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  month: TEXT,
  from: TEXT,
  to: TEXT,
  out: TEXT,
  size: TEXT,
  since: TEXT,
};

type Flags = Partial<Record<keyof typeof OPTIONS, string>>;

export const pack: Command = {
  summary: "Download a proof pack, and its month's statement, for waybill verify",
  usage: `--month YYYY-MM | --from YYYY-MM-DD --to YYYY-MM-DD

  --month M    a UTC month: its statement and all its calls
  --from D     the first UTC day; with --to, the last. At most 31 days, and no statement
  --out DIR    a new or empty folder; default pack-M or pack-FROM-TO
  --size N     prove everything up to the log's checkpoint of this size; default the newest
  --since N    prove that the log extends your checkpoint of this size
${DEPLOYMENT_USAGE}

The key comes from WAYBILL_API_KEY, or else from the local stack.
A key of scope "inference" gets only its own calls, and no statement: use --from and --to.`,

  async run(args) {
    const { values } = parseArgs({ args, options: OPTIONS });
    const period = periodOf(values);
    const out = values.out ?? `pack-${values.month ?? `${period.from}-${period.to}`}`;
    const { url, token } = findDeployment(values, "WAYBILL_API_KEY");
    // The folder has its name only once it is whole.
    const partial = `${resolve(out)}.${process.pid}.part`;
    try {
      if (existsSync(out) && readdirSync(out).length > 0)
        throw new UserError(`${out} is not empty. Move it, or choose another folder with --out.`);
      mkdirSync(partial, { recursive: true });
      const { manifest } = await download(new Client(url, token), period, values, partial);
      renameSync(partial, resolve(out));
      const { charges, key_hash, final, as_of } = manifest.pack;
      const notes = `${key_hash ? ", for this key alone" : ""}${final ? "" : `, up to ${as_of}`}`;
      console.log(`saved ${out}: ${describeCharges(charges)} in ${counted(manifest.parts, "part")}${notes}`);
      console.log(`check it with: waybill verify ${out} --url ${url}`);
    } catch (error) {
      if (existsSync(partial)) rmSync(partial, { recursive: true });
      throw error instanceof UserError ? error : new UserError(`cannot save ${out}: ${reasonOf(error)}`);
    }
  },
};

function periodOf({ month, from, to }: Flags): Period {
  if (month !== undefined && from === undefined && to === undefined) {
    if (!Month.safeParse(month).success) throw new UserError("--month is a UTC month as YYYY-MM.");
    return periodOfMonth(month);
  }
  if (month !== undefined || from === undefined || to === undefined)
    throw new UserError("give either --month, or both --from and --to.");
  if (![from, to].every((day) => Day.safeParse(day).success))
    throw new UserError("--from and --to are UTC days as YYYY-MM-DD.");
  return { from, to };
}

/** Gives the last part. */
async function download(gateway: Client, period: Period, { month, size, since }: Flags, dir: string) {
  const get = <Reply>(path: string, query: object) => {
    const search = new URLSearchParams({ ...query, ...(size && { size }), ...(since && { since }) });
    return () => gateway.request<Reply>("GET", `/api/v1/${path}?${search}`);
  };
  const save = (name: string, reply: unknown) =>
    writeFileSync(join(dir, `${name}.json`), JSON.stringify(reply));
  const part = (cursor: string) =>
    get<{ data: SavedPart; next_cursor: string | null }>("proof-pack", { ...period, cursor });

  // This goes first, so that the pack has all that a running month's statement bills.
  if (month) save("statement", await get(`statements/${month}`, {})());
  let reply = await part("")();
  for (let number = 1; ; number++) {
    save(`part-${String(number).padStart(4, "0")}`, { data: reply.data });
    if (!reply.next_cursor) return reply.data;
    reply = await patiently(part(reply.next_cursor));
  }
}
