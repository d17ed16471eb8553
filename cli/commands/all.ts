import type { Command } from "../command.ts";
import { apply } from "./apply.ts";
import { backup } from "./backup.ts";
import { batch } from "./batch.ts";
import { demote, prices, promote, sync } from "./catalogue.ts";
import { deployAnchors } from "./deploy-anchors.ts";
import { dev } from "./dev.ts";
import { doctor } from "./doctor.ts";
import { init } from "./init.ts";
import { migrate } from "./migrate.ts";
import { pack } from "./pack.ts";
import { proxy } from "./proxy.ts";
import { relay } from "./relay.ts";
import { restore } from "./restore.ts";
import { retention } from "./retention.ts";
import { rotateSecret } from "./rotate-secret.ts";
import { verify } from "./verify.ts";
import { witness } from "./witness.ts";

export const COMMANDS = new Map<string, Command>(
  Object.entries({
    dev,
    init,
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
    verify,
    witness,
    batch,
    pack,
    proxy,
    relay,
    "deploy-anchors": deployAnchors,
  }),
);
