import type { Deployment } from "../gateway/deployment.ts";
import { Operator } from "../gateway/operator.ts";
import { briefly, type Folder, requireUsed } from "../local/briefly.ts";
import { readBridge, readRunningStack } from "../local/data-dir.ts";
import { valuesIn } from "../postgres/identity.ts";
import { fetchDump } from "../postgres/neon-bridge.ts";
import { withServer } from "../postgres/server.ts";
import { UserError } from "../user-error.ts";
import type { Text } from "./archive.ts";
import { dump } from "./dump.ts";

type Save<Saved> = (text: Text) => Promise<Saved>;

/** With no gateway, the database is copied as it is. */
export function fromServer<Saved>(
  url: string,
  gateway: Deployment | null,
  save: Save<Saved>,
): Promise<Saved> {
  return withServer(url, async (postgres) => {
    if (gateway) {
      const operator = new Operator(gateway.url, gateway.token);
      await shipJournals(operator);
      const { keys } = await operator.request<{ keys: { kid: string }[] }>("GET", "/.well-known/jwks.json");
      const kids = await valuesIn(postgres, "select kid from signing_keys");
      if (!kids.some((kid) => kid === keys[0]?.kid))
        throw new UserError(
          `that database is not the one that ${gateway.url} uses: it lacks its receipt keys.`,
        );
    }
    return postgres.transact((sql) => save(dump(sql)));
  });
}

export async function fromFolder<Saved>(
  folder: Folder,
  isShipping: boolean,
  save: Save<Saved>,
): Promise<Saved> {
  const copy = async (operator: Operator) => {
    const bridge = readBridge(folder.dir);
    if (!bridge) throw new UserError(`the stack on ${folder.dir} is of an earlier release. Stop it first.`);
    if (isShipping) await shipJournals(operator);
    return save(fetchDump(bridge));
  };
  const stack = readRunningStack(folder.dir);
  const operator = stack && new Operator(stack.url, stack.secrets.admin_token);
  // A stack that was killed leaves its address behind.
  const running = (await operator?.request("GET", "/admin/jobs").catch(() => null)) ? operator : null;
  if (!running || folder.databaseUrl) await requireUsed(folder);
  return running ? copy(running) : briefly(folder, copy);
}

/** The newest changes of an account are only in its object until this. */
async function shipJournals(operator: Operator): Promise<void> {
  const { failed = 0, accounts } = (await operator.runJob("journal-backstop")).counts;
  if (failed > 0)
    throw new UserError(
      `${failed} of ${accounts} accounts could not ship their journals. Try again, or do without their newest changes with --no-shipping.`,
    );
}
