import type { Route } from "../route.ts";
import { encryptedChat } from "./encrypted-chat.ts";
import { getEvidence } from "./get-evidence.ts";
import { listEnclaves } from "./list-enclaves.ts";
import { getRecord, listChecks } from "./provider-record.ts";

export const attestationRoutes: Route[] = [listEnclaves, getRecord, listChecks, getEvidence, encryptedChat];
