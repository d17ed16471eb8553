import * as z from "zod";
import { SavedStatement } from "../../core/statements/formats.ts";
import { Month } from "../../core/statements/period.ts";
import { readBusiness } from "../../db/queries/business.ts";
import { statementCsv } from "../../services/statements/csv.ts";
import { readStatement, signStatement } from "../../services/statements/statement.ts";
import { csvReply, Format } from "../csv.ts";
import { route } from "../route.ts";
import { EvidenceQuery } from "../tlog/shapes.ts";
import { SavedBusiness } from "./shapes.ts";

export const getStatement = route({
  method: "get",
  path: "/api/v1/statements/{month}",
  summary: "Fetch a month's signed statement, or the same as CSV",
  access: "read_account",
  params: z.object({ month: Month }),
  query: EvidenceQuery.extend({ format: Format.default("json") }),
  reply: z.object({ data: SavedStatement.extend({ business: SavedBusiness }) }),
  async handle({ ctx, caller: { accountId }, params: { month }, query }) {
    const statement = await readStatement(ctx, accountId, month);
    const business = await readBusiness(ctx.db, accountId);
    if (query.format === "json")
      return { data: { ...(await signStatement(ctx, statement, query)), business } };
    return csvReply(statementCsv(statement, business), `statement-${month}`);
  },
});
