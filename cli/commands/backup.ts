import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Text } from "../backup/archive.ts";
import type { Command } from "../command.ts";
import { DEPLOYMENT_OPTIONS, DEPLOYMENT_USAGE, databaseUrlOf, findTarget } from "../gateway/deployment.ts";
import { UserError } from "../user-error.ts";

const OPTIONS = {
  ...DEPLOYMENT_OPTIONS,
  to: { type: "string", multiple: true },
  "new-identity": { type: "string" },
  "database-url": { type: "string" },
  "no-shipping": { type: "boolean", default: false },
} as const;

export const backup: Command = {
  summary: "Write the database to an encrypted archive",
  usage: `FILE

  --to RECIPIENT       an age recipient, or a file of recipients or identities; may be repeated
  --new-identity FILE  make an age identity there, and encrypt to it
  --database-url URL   with --url, default DATABASE_URL
  --no-shipping        do not have accounts ship their newest changes first; with --database-url, ask no gateway
${DEPLOYMENT_USAGE}

With --url, the token comes from ADMIN_TOKEN. APP_SECRET is not in the archive, and a restore needs it.`,

  async run(args) {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const { to = [], "new-identity": identityFile, "database-url": databaseUrl } = values;
    const [file] = positionals;
    if (!file || positionals.length > 1)
      throw new UserError("give one file to write: waybill backup FILE --to RECIPIENT.");
    if (existsSync(file))
      throw new UserError(`${file} exists, and a backup never replaces a file. Give another name.`);
    if (!existsSync(dirname(file))) throw new UserError(`${dirname(file)} is not a folder. Make it first.`);
    if (to.length === 0 && !identityFile)
      throw new UserError("say who can open it, with --to RECIPIENT or --new-identity FILE.");
    if (identityFile && resolve(identityFile) === resolve(file))
      throw new UserError("the identity and the backup need different names.");
    const isShipping = !values["no-shipping"];
    const target = databaseUrl && !isShipping ? null : findTarget(values);

    const { encrypterFor, makeIdentity } = await import("../backup/age-keys.ts");
    const { writeArchive } = await import("../backup/archive.ts");
    const { fromFolder, fromServer } = await import("../backup/sources.ts");
    const encrypter = await encrypterFor(to);
    const save = async (text: Text) => {
      if (identityFile) {
        encrypter.addRecipient(await makeIdentity(identityFile));
        console.log(
          `Made the identity ${identityFile}. Keep it apart from the backups, which only it opens.`,
        );
      }
      return writeArchive(file, encrypter, text);
    };
    const bytes = await (target?.kind === "local"
      ? fromFolder({ dir: target.dir, databaseUrl }, isShipping, save)
      : fromServer(databaseUrlOf(databaseUrl), isShipping ? target : null, save));
    const secret = target?.kind === "local" ? `${target.dir}/secrets.json` : "APP_SECRET";
    console.log(
      `Wrote ${file}, of ${bytes.toLocaleString("en")} bytes. A restore also needs ${secret}, which is not in it.`,
    );
  },
};
