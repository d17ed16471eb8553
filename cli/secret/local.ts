import { secretIdOf } from "../../core/keyring/secret.ts";
import type { Operator } from "../gateway/operator.ts";
import { briefly, type Folder, requireUsed } from "../local/briefly.ts";
import { type DataDir, newSecret, openDataDir } from "../local/data-dir.ts";
import { resealUnder } from "./reseal.ts";

/** Each step replaces secrets.json whole, and a stack can start from any of them. Gives the new secret's id. */
export async function rotateInFolder(folder: Folder): Promise<string> {
  const opening = await requireUsed(folder);
  const data = await openDataDir(folder.dir);
  try {
    if (!data.secrets.app_secret_previous) {
      const { app_secret: present } = data.secrets;
      // If the folder's secret was rotated while it ran on a copy, this lets the original catch up.
      if (opening && opening !== present) data.secrets.app_secret_previous = opening;
      else Object.assign(data.secrets, { app_secret: newSecret(), app_secret_previous: present });
      data.saveSecrets();
    }
  } finally {
    await data.release();
  }
  return briefly(folder, (operator, stack) => retirePrevious(operator, stack.data));
}

/** For the stack that has this folder. It has the old secret until it stops, and nothing needs it by then. */
export async function retirePrevious(operator: Operator, { secrets, saveSecrets }: DataDir): Promise<string> {
  const id = secretIdOf(secrets.app_secret);
  if (!secrets.app_secret_previous) return id;
  await resealUnder(operator, id);
  secrets.retired_secrets = [...new Set([...(secrets.retired_secrets ?? []), secrets.app_secret_previous])];
  secrets.app_secret_previous = undefined;
  saveSecrets();
  return id;
}
