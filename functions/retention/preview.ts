import * as z from "zod";
import { describeRule } from "../../core/inventory/inventory.ts";
import { isoTime } from "../../core/time.ts";
import { previewRetention } from "../../services/retention/engine.ts";
import { deploymentScope } from "../../services/retention/scope.ts";
import { route } from "../route.ts";

const RulePreview = z.object({
  rule: z.string(),
  says: z.string(),
  due: z.int().describe("The rows that it would take now, counted up to a million."),
  oldest_at: z.iso.datetime().nullable(),
});

export const retentionPreview = route({
  method: "get",
  path: "/admin/retention",
  summary: "Show what each retention rule would take now, without taking it",
  access: "operator",
  reply: z.object({ data: z.array(RulePreview) }),
  async handle({ ctx }) {
    const scope = deploymentScope(ctx);
    const data = (await previewRetention(scope)).map(({ id, declared, due, oldestAt }) => ({
      rule: id,
      says: describeRule(declared, scope.lifetimes),
      due,
      oldest_at: isoTime(oldestAt),
    }));
    return { data };
  },
});
