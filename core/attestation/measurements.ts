import * as z from "zod";

/** In the forms that tools print it. */
const Digest = (bytes: number) =>
  z
    .string()
    .trim()
    .toLowerCase()
    .overwrite((text) => text.replace(/^0x/, ""))
    .regex(new RegExp(`^[0-9a-f]{${bytes * 2}}$`), `must be ${bytes} bytes in hex`);

/** Intel's words, less `Revoked`, which nothing can allow. */
const TCB_STATUSES = [
  "UpToDate",
  "SWHardeningNeeded",
  "ConfigurationNeeded",
  "ConfigurationAndSWHardeningNeeded",
  "OutOfDate",
  "OutOfDateConfigurationNeeded",
  "TDRelaunchAdvised",
  "TDRelaunchAdvisedConfigurationNeeded",
] as const;
export const TcbStatus = z.enum(TCB_STATUSES);

export const AMD_PRODUCTS = ["Milan", "Genoa", "Turin"] as const;
export type AmdProduct = (typeof AMD_PRODUCTS)[number];

const Svn = z.int().min(0).max(255);
const AmdTcb = z.strictObject({ bootloader: Svn, tee: Svn, snp: Svn, microcode: Svn, fmc: Svn.optional() });
export type AmdTcb = z.infer<typeof AmdTcb>;

const Tdx = z
  .strictObject({
    tee: z.literal("tdx"),
    mrtd: Digest(48),
    rtmr0: Digest(48),
    rtmr1: Digest(48),
    rtmr2: Digest(48),
    rtmr3: Digest(48).optional(),
    compose_hash: Digest(32).optional().describe("From dstack's event log, replayed to RTMR3."),
    key_provider: Digest(32).optional().describe("The SHA-256 of that event's payload, which names the KMS."),
    mrconfigid: Digest(48).optional(),
    tcb_statuses: z.array(TcbStatus).min(1).max(TCB_STATUSES.length).default(["UpToDate"]),
  })
  .refine(({ rtmr3, compose_hash }) => rtmr3 ?? compose_hash, {
    path: ["rtmr3"],
    error: "or compose_hash is required, since the other registers do not cover the application",
  });

const SevSnp = z.strictObject({
  tee: z.literal("sev_snp"),
  product: z.enum(AMD_PRODUCTS),
  measurement: Digest(48),
  host_data: Digest(32).optional(),
  vmpl: z.int().min(0).max(3).default(0),
  minimum_tcb: AmdTcb,
});

const Simulated = z.strictObject({ tee: z.literal("simulated"), measurement: Digest(48) });

/** One build that is allowed to run. What a report shows has the same form, so it can be copied into a list. */
export const Measurements = z.discriminatedUnion("tee", [Tdx, SevSnp, Simulated]);
export type Measurements = z.output<typeof Measurements>;

/** A list must fit in one entry of the log. */
export const AllowList = z.array(Measurements).max(50);

/** The fields in which what was seen falls short of the nearest entry. Null if no entry is for its hardware. */
export function shortfall(seen: Measurements, allowed: Measurements[]): string[] | null {
  const found: Record<string, unknown> = seen;
  const misses = allowed
    .filter(({ tee }) => tee === seen.tee)
    .map((entry) => Object.entries(entry).filter(([name, wanted]) => !meets(found[name], wanted)));
  return misses.sort((a, b) => a.length - b.length)[0]?.map(([name]) => name) ?? null;
}

/** A list is of alternatives, and a table is of least versions. */
function meets(found: unknown, wanted: string | number | string[] | AmdTcb | undefined): boolean {
  if (typeof wanted !== "object") return wanted === undefined || found === wanted;
  if (Array.isArray(wanted)) return (found as string[]).every((status) => wanted.includes(status));
  const versions = found as Record<string, number>;
  return Object.entries(wanted).every(([part, least = 0]) => (versions[part] ?? 0) >= least);
}
