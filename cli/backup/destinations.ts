import { existsSync } from "node:fs";
import { join } from "node:path";
import { secretIdOf } from "../../core/keyring/secret.ts";
import type { Deployment } from "../gateway/deployment.ts";
import { Operator, type Reconciliation } from "../gateway/operator.ts";
import { briefly, type Folder } from "../local/briefly.ts";
import { findSecrets, newSecrets, openDataDir, type Secrets } from "../local/data-dir.ts";
import type { Postgres } from "../postgres/backend.ts";
import { withServer } from "../postgres/server.ts";
import { retirePrevious } from "../secret/local.ts";
import { UserError } from "../user-error.ts";
import type { Header } from "./format.ts";
import { type Loaded, requireEmpty } from "./load.ts";

/** Where an archive is restored to, once it is known to be fit for that. */
interface Destination {
  fill(load: (empty: Postgres) => Promise<Loaded>): Promise<Loaded>;
  /** Has each Account object build itself from the database, and compares the two. */
  rebuild(): Promise<Reconciliation>;
}

export async function intoDeployment(
  gateway: Deployment,
  databaseUrl: string,
  header: Header,
): Promise<Destination> {
  await withServer(databaseUrl, (postgres) => postgres.transact(requireEmpty));
  const operator = new Operator(gateway.url, gateway.token);
  const { secret_id, previous_secret_id, migrations } = await operator.setup();
  if (migrations.applied !== 0) {
    const state = migrations.applied === null ? "does not answer it" : "is not empty";
    throw new UserError(`the gateway's database ${state}. Set its DATABASE_URL to the new one.`);
  }
  const missing = header.secret_ids.filter((id) => id !== secret_id && id !== previous_secret_id);
  if (missing.length > 0)
    throw new UserError(
      `the gateway's APP_SECRET (id ${secret_id}) does not open this backup. Give it the secret of ${header.taken_at} (id ${missing.join(", ")}), as APP_SECRET or APP_SECRET_PREVIOUS.`,
    );
  const accounts = new URLSearchParams({ accounts: header.accounts.join() });
  if (
    header.accounts.length > 0 &&
    (await operator.data<string[]>("GET", `/admin/restore/conflicts?${accounts}`)).length > 0
  )
    throw new UserError(
      "that Worker still has Account objects of this backup's accounts, which would not agree with it. Deploy one under a new name.",
    );
  return { fill: (load) => withServer(databaseUrl, load), rebuild: () => rebuildAt(operator) };
}

export async function intoFolder(folder: Folder, header: Header): Promise<Destination> {
  const { dir, databaseUrl } = folder;
  const requireUnused = () => {
    if (["postgres", "objects"].some((name) => existsSync(join(dir, name))))
      throw new UserError(`${dir} is not empty: a stack has used it. Give a new folder with --data.`);
  };
  requireUnused();
  const secrets = secretsFor(dir, header);
  if (databaseUrl) await withServer(databaseUrl, (postgres) => postgres.transact(requireEmpty));
  return {
    async fill(load) {
      const data = await openDataDir(dir, secrets);
      try {
        requireUnused();
        Object.assign(data.secrets, secrets);
        data.saveSecrets();
        if (databaseUrl) return await withServer(databaseUrl, load);
        return await (await import("../postgres/embedded.ts")).createEmbedded(
          join(data.path, "postgres"),
          load,
        );
      } finally {
        await data.release();
      }
    },
    rebuild: () =>
      briefly(folder, async (operator, { data }) => {
        await retirePrevious(operator, data);
        return rebuildAt(operator);
      }),
  };
}

/** The folder's own, or else the environment's. A backup from before a rotation makes its secret the previous one again. */
function secretsFor(dir: string, { secret_ids, taken_at }: Header): Secrets {
  const given = [process.env.APP_SECRET, process.env.APP_SECRET_PREVIOUS].flatMap(
    (text) => text?.trim() || [],
  );
  const own = findSecrets(dir);
  const secrets = own ?? (given[0] ? { ...newSecrets(), app_secret: given[0] } : null);
  const remedy = `Copy the secrets.json of the stack that was backed up into ${dir}, or set APP_SECRET.`;
  if (!secrets) throw new UserError(`a backup does not hold APP_SECRET. ${remedy}`);

  const spares = [secrets.app_secret_previous ?? [], secrets.retired_secrets ?? [], given].flat();
  const [needed, ...more] = secret_ids.filter((id) => id !== secretIdOf(secrets.app_secret));
  if (needed === undefined) return secrets;
  const previous = spares.find((secret) => secretIdOf(secret) === needed);
  if (!previous || more.length > 0)
    throw new UserError(
      `${own ? `the APP_SECRET in ${join(dir, "secrets.json")}` : "APP_SECRET"} does not open this backup, which needs that of ${taken_at} (id ${secret_ids.join(" and ")}). ${remedy}`,
    );
  const retired = [secrets.retired_secrets ?? [], secrets.app_secret_previous ?? []].flat();
  return { ...secrets, app_secret_previous: previous, retired_secrets: retired };
}

async function rebuildAt(operator: Operator): Promise<Reconciliation> {
  await operator.request("GET", "/ready");
  await operator.runJob("batch-backstop");
  return operator.reconcile();
}
