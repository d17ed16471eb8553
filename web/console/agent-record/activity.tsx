import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice, Empty, Facts } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { exactUsd, moment, usd } from "../../ui/format.ts";
import { Loaded, Pager, useLoad, usePaged } from "../../ui/load.tsx";
import { hrefOf } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { useKeyNames } from "../keys/key.ts";
import { Decision } from "./decision.tsx";
import { EVENTS, type Item, whatWasAsked, whyStopped } from "./words.ts";
import "./agent-record.css";

const KINDS = {
  all: "All",
  calls: "Calls",
  actions: "Actions",
  refusals: "Denied",
  approvals: "Approvals",
  changes: "Changes",
};

/** What an agent, its sessions and its earlier keys have done, newest first. */
export function AgentActivity({ keyHash }: { keyHash: string }) {
  const { api } = useSession();
  const [kind, setKind] = useState<keyof typeof KINDS>("all");
  const [decisionId, showDecision] = useState<string | null>(null);
  const items = usePaged(
    (cursor, signal) => {
      const query = { cursor, only: kind === "all" ? undefined : kind };
      return api("GET /api/v1/agents/{key_hash}/activity", { params: { key_hash: keyHash }, query, signal });
    },
    [keyHash, kind],
  );
  const nameOf = useKeyNames();
  return (
    <div class="stack agent-record">
      <div class="row">
        <Choice label="Kind" options={KINDS} value={kind} onChange={setKind} />
        <button type="button" onClick={() => items.reload()}>
          Refresh
        </button>
      </div>
      <Loaded from={items}>
        {(rows) => (
          <Table
            label="The agent's activity"
            rows={rows}
            keyOf={({ seq }) => seq}
            empty={<Empty title="Nothing here yet">What it does under a rulebook is kept for 90 days.</Empty>}
            columns={[
              { title: "What", cell: (item) => <What of={item} /> },
              {
                title: "Decision",
                cell: ({ ruling }) => ruling && <Decision is={ruling.decision} reasons={ruling.reasons} />,
              },
              { title: "Result", cell: (item) => <Result of={item} onDecision={showDecision} /> },
              {
                title: "By",
                cell: ({ actor }) => (actor === "job:rulebook" ? "Its rulebook" : nameOf(actor)),
              },
              { title: "When", kind: "number", cell: ({ at }) => moment(at) },
            ]}
          />
        )}
      </Loaded>
      <Pager of={items} />
      {decisionId && <GuardDecision id={decisionId} onClose={() => showDecision(null)} />}
    </div>
  );
}

function What({ of: { action, ruling, details } }: { of: Item }) {
  const intent = ruling?.intent;
  return (
    <>
      {intent ? whatWasAsked(intent) : (EVENTS[action] ?? action)}
      {intent?.kind === "call" && <small>At most {usd(intent.max_cost_usd)}</small>}
      {typeof details?.cause === "string" && <small>{whyStopped(details.cause)}</small>}
    </>
  );
}

function Result({ of: item, onDecision }: { of: Item; onDecision(id: string): void }) {
  const { action, subject, call, outcome } = item;
  const linked = action.startsWith("action.") ? subject : call?.decision_ids[0];
  if (!call && !linked && action !== "call.allowed") return null;
  return (
    <div class="row">
      {call && (
        <a href={hrefOf(["activity", subject])}>
          {call.receipt ? `Receipt, ${exactUsd(call.cost_usd)}` : "Not served"}
        </a>
      )}
      {action === "call.allowed" && !call && <span class="faint">No receipt</span>}
      {action === "action.allowed" && <span>{outcomeInWords(outcome)}</span>}
      {linked && (
        <button type="button" class="quiet" onClick={() => onDecision(linked)}>
          {call ? "Linked action" : "Details"}
        </button>
      )}
    </div>
  );
}

function outcomeInWords(outcome: Item["outcome"]): string {
  if (!outcome) return "Not reported";
  if (outcome.status !== "executed") return outcome.status === "failed" ? "Failed" : "Skipped";
  return `Executed, ${usd(outcome.amount_usd)}${outcome.over_allowed ? ", more than was allowed" : ""}`;
}

function GuardDecision({ id, onClose }: { id: string; onClose(): void }) {
  const { api } = useSession();
  const decision = useLoad(
    (signal) => api("GET /api/v1/guard/decisions/{id}", { params: { id }, signal }),
    [id],
  );
  return (
    <Dialog title="The guard's decision" onClose={onClose}>
      <Loaded from={decision}>
        {({ data: { intent, decision, reasons, decided_at, outcome, calls } }) => (
          <Facts
            of={{
              Asked: whatWasAsked(intent),
              When: moment(decided_at),
              Decision: <Decision is={decision} reasons={reasons} />,
              Outcome: decision === "allow" && outcomeInWords(outcome),
              Digest: intent.kind === "action" && intent.digest && <code>{intent.digest}</code>,
              "Calls with that tag":
                calls.length > 0 &&
                calls.map((call) => (
                  <div key={call.id}>
                    <a href={hrefOf(["activity", call.id])}>{call.model}</a>, {moment(call.ended_at)}
                  </div>
                )),
            }}
          />
        )}
      </Loaded>
    </Dialog>
  );
}
