import * as z from "zod";
import { fail } from "../../core/errors.ts";
import type { Waiting } from "../../services/agents/plea.ts";
import type { HeaderGrant } from "../route.ts";

const APPROVAL_ID = /^apr_[0-9a-f]{32}$/;

export const ApprovalId = z.string().regex(APPROVAL_ID, "must be the approval_id of an earlier refusal");

export const APPROVAL: HeaderGrant = {
  names: ["x-agent-approval"],
  class: "lookup",
  use: "The id of an approval for this very request. It is looked at only if the key's rulebook asks for one.",
  kept: "If it is one of the key's own, its id, in agent_events.",
};

export function waitingOf(header: string | undefined): Waiting {
  if (header && !APPROVAL_ID.test(header))
    fail("invalid_request", "X-Agent-Approval must be the approval_id of an earlier refusal.", {
      param: "X-Agent-Approval",
    });
  return { approvalId: header || null };
}
