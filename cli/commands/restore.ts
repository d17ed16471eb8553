import { parseArgs } from "node:util";
import { formatUsd } from "../../core/money/pico.ts";
import type { Header } from "../backup/format.ts";
import type { Loaded } from "../backup/load.ts";
import type { Command } from "../command.ts";
import { DEPLOYMENT_OPTIONS, databaseUrlOf, findTarget } from "../gateway/deployment.ts";
import { reasonOf, UserError } from "../user-error.ts";

const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  identity: { type: "string" },
  "database-url": { type: "string" },
  check: { type: "boolean", default: false },
} as const;

export const restore: Command = {
  summary: "Bring a backup back into an empty deployment",
  usage: `FILE --identity FILE

  --identity FILE      the age identity that opens it
  --check              only read the archive to its end, and say what it is
  --url URL            a newly deployed gateway; default WAYBILL_URL, and then a local folder
  --database-url URL   its database, with no tables; with --url, default DATABASE_URL
  --data DIR           a new folder for a local stack; default .waybill

With --url, the token comes from ADMIN_TOKEN. A folder needs the old stack's secrets.json in it, or APP_SECRET.
Every blind token becomes void, and payouts wait until you release them.`,

  async run(args) {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const [file] = positionals;
    if (!file || positionals.length > 1 || !values.identity)
      throw new UserError("give one backup and its identity: waybill restore FILE --identity FILE.");
    const { decrypterFor } = await import("../backup/age-keys.ts");
    const { checkArchive, readArchive, readHeader } = await import("../backup/archive.ts");
    const { intoDeployment, intoFolder } = await import("../backup/destinations.ts");
    const { load, migrationsAround } = await import("../backup/load.ts");

    const decrypter = await decrypterFor(values.identity);
    const header = await readHeader(file, decrypter);
    migrationsAround(header);
    if (values.check)
      return console.log(`${file} is whole: ${describe(header, await checkArchive(file, decrypter))}.`);

    const [target, databaseUrl] = [findTarget(values), values["database-url"]];
    const destination = await (target.kind === "local"
      ? intoFolder({ dir: target.dir, databaseUrl }, header)
      : intoDeployment(target, databaseUrlOf(databaseUrl), header));
    // Reading is much quicker than loading, so damage near the end is not found an hour in.
    const rows = await checkArchive(file, decrypter);
    const loaded = await destination.fill((empty) => load(empty, header, readArchive(file, decrypter)));
    console.log(
      [
        `Restored to ${target.kind === "local" ? target.dir : target.url}: ${describe(header, rows)}.`,
        ...consequencesOf(loaded),
      ].join("\n"),
    );

    const unproven = (fault: string): never => {
      throw new UserError(`the database is restored, but ${fault} \`waybill doctor\` says more.`);
    };
    const { accounts, mismatches } = await destination
      .rebuild()
      .catch((error) => unproven(`the gateway cannot use it: ${reasonOf(error)}`));
    if (mismatches[0])
      unproven(`its books have ${mismatches.length} mismatch(es). The first: ${mismatches[0].detail}`);
    console.log(`Rebuilt ${accounts} account(s), and the books reconcile.`);
  },
};

function describe({ taken_at, migration, secret_ids }: Header, rows: number): string {
  return `${rows.toLocaleString("en")} rows of ${taken_at}, from migration ${migration}, sealed under the secret ${secret_ids.join(" and ") || "none"}`;
}

function consequencesOf({ voidedPico, logSize, hasChain }: Loaded): string[] {
  return [
    "- Whatever changed after that is undone: revoke again any key that was revoked since.",
    `- Every earlier blind token is void. The backup had $${formatUsd(voidedPico)} of them as unspent.`,
    `- The transparency log goes on from ${logSize} entries. If it had grown since, its witnesses will see a fork.`,
    ...(hasChain
      ? ["- No payout is signed until you have read GET /admin/restore, and POST /admin/restore/release."]
      : []),
  ];
}
