import type { Command } from "../command.ts";
import { apply } from "./apply.ts";
import { demote, prices, promote, sync } from "./catalogue.ts";
import { migrate } from "./migrate.ts";
import { retention } from "./retention.ts";

/** The commands that an operator runs against a deployment. */
export const OPERATING: Record<string, Command> = {
  migrate,
  apply,
  sync,
  prices,
  promote,
  demote,
  retention,
};
