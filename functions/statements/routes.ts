import type { Route } from "../route.ts";
import { getBusiness, putBusiness } from "./business.ts";
import { getPack } from "./get-pack.ts";
import { getStatement } from "./get-statement.ts";
import { laneReport } from "./lane-report.ts";

export const statementRoutes: Route[] = [getStatement, getPack, laneReport, getBusiness, putBusiness];
