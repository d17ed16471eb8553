import type { Command } from "../command.ts";
import { apply } from "./apply.ts";
import { backup } from "./backup.ts";
import { demote, prices, promote, sync } from "./catalogue.ts";
import { doctor } from "./doctor.ts";
import { migrate } from "./migrate.ts";
import { restore } from "./restore.ts";
import { retention } from "./retention.ts";
import { rotateSecret } from "./rotate-secret.ts";

/** The commands that an operator runs against a deployment. */
export const OPERATING: Record<string, Command> = {
  migrate,
  apply,
  sync,
  prices,
  promote,
  demote,
  retention,
  doctor,
  backup,
  restore,
  "rotate-secret": rotateSecret,
};
