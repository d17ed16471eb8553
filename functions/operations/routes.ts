import { echo } from "./echo.ts";
import { getRestore, listConflicts, releaseRestore } from "./restore.ts";
import { getSetup } from "./setup.ts";

export const operationRoutes = [getSetup, echo, getRestore, releaseRestore, listConflicts];
