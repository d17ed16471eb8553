import { useRef, useState } from "preact/hooks";
import { MINUTE_MS } from "../../../core/time.ts";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Facts, type Tone } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { count, exactUsd, plural, words } from "../../ui/format.ts";
import { hrefOf } from "../../ui/router.ts";
import "./agents.css";

export type Approval = ItemOf<"GET /api/v1/agents/approvals">;

const STATUSES: Record<Approval["status"], [string, Tone]> = {
  pending: ["Waiting", "warn"],
  approved: ["Approved", "good"],
  used: ["Approved and used", "good"],
  denied: ["Denied", "bad"],
  expired: ["Expired", "plain"],
};

const REASONS: Partial<Record<Approval["reasons"][number], string>> = {
  above_approval_amount: "It is over the amount above which this agent must ask.",
  outside_work_hours: "It is outside this agent's working hours.",
  action_needs_approval: "This action always needs an approval.",
};

export function wishOf({ intent }: Approval): string {
  if (intent.kind === "call") return `call ${intent.models.join(" or ")}`;
  return `take the action ${intent.name}${intent.target ? ` on ${intent.target}` : ""}`;
}

export function ceilingOf({ intent }: Approval): string {
  return exactUsd(intent.kind === "call" ? intent.max_cost_usd : intent.amount_usd);
}

export function Status({ of: { status, expires_at } }: { of: Approval }) {
  const [said, tone] = STATUSES[status];
  if (status !== "pending") return <Badge tone={tone}>{said}</Badge>;
  const minutes = Math.floor((Date.parse(expires_at) - Date.now()) / MINUTE_MS);
  return <Badge tone={tone}>{minutes < 1 ? "Under a minute" : plural(minutes, "minute")} left</Badge>;
}

function particularsOf({ intent }: Approval) {
  if (intent.kind === "action") return { Digest: intent.digest && <code>{intent.digest}</code> };
  const { lane, tools, max_output_tokens: tokens } = intent;
  return {
    Lane: lane,
    Tools: tools?.join(", ") || null,
    Output: tokens > 0 && `Up to ${count(tokens)} tokens`,
  };
}

export function ApprovalCard({ of: listed, onAnswered }: { of: Approval; onAnswered(): void }) {
  const { api } = useSession();
  const [answered, setAnswered] = useState<Approval | null>(null);
  const [isAllowing, setAllowing] = useState(false);
  const card = useRef<HTMLElement>(null);
  const approval = listed.status === "pending" ? (answered ?? listed) : listed;
  const { id, agent_name: name, agent_key_hash, allow_sha256: sha256 } = approval;
  const params = { id };
  const isPending = approval.status === "pending";

  async function answer(sent: Promise<{ data: Approval }>) {
    try {
      setAnswered((await sent).data);
      // The buttons are about to go.
      card.current?.focus();
    } finally {
      // If someone else answered first, the list will say so.
      onAnswered();
    }
  }
  return (
    <article ref={card} class="card section" tabIndex={-1} aria-label={`Request of ${name}`}>
      <header>
        <h2 class="agents-wish">
          <a href={hrefOf(["agents", agent_key_hash])}>{name}</a> asks to {wishOf(approval)}
        </h2>
        <Status of={approval} />
      </header>
      <Facts
        of={{
          "At most": <strong>{ceilingOf(approval)}</strong>,
          Why: approval.reasons.map((code) => REASONS[code] ?? words(code)).join(" "),
          Lately: approval.context,
          ...particularsOf(approval),
          "Asked by":
            approval.key_hash !== agent_key_hash && "A session of the agent, or a key that it replaced",
        }}
      />
      <div class="row agents-answers">
        {isPending && approval.can_decide && (
          <>
            <ActionButton
              class="primary"
              onClick={() => answer(api("POST /api/v1/agents/approvals/{id}/approve", { params }))}
            >
              Approve
            </ActionButton>
            <ActionButton onClick={() => answer(api("POST /api/v1/agents/approvals/{id}/deny", { params }))}>
              Deny
            </ActionButton>
            {sha256 && (
              <ActionButton class="quiet" onClick={() => setAllowing(true)}>
                Approve and allow
              </ActionButton>
            )}
          </>
        )}
        <p class="faint small" role="status">
          {isPending
            ? !approval.can_decide && "You are not one of this agent's approvers."
            : outcomeOf(approval)}
        </p>
      </div>
      {isAllowing && sha256 && (
        <Confirm
          title="Approve, and stop asking?"
          action="Approve and allow"
          onConfirm={() =>
            answer(api("POST /api/v1/agents/approvals/{id}/approve-and-allow", { params, body: { sha256 } }))
          }
          onClose={() => setAllowing(false)}
        >
          This also changes the rulebook: <strong>{name}</strong> will no longer ask because of the amount of
          any {approval.intent.kind} up to {ceilingOf(approval)}. Its caps still hold.
        </Confirm>
      )}
    </article>
  );
}

function outcomeOf({ status, decided_at }: Approval): string {
  if (status === "approved") return "The agent can now send this one request again.";
  if (status === "used") return "The agent has sent it.";
  if (status === "denied") return "The agent is refused this request.";
  return decided_at ? "The agent did not use it in time." : "Nobody answered in time.";
}
