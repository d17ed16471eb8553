import { useEffect, useRef } from "preact/hooks";
import { allPages } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { useKeyNames } from "../keys/key.ts";
import { useLive } from "./agent.ts";
import { type Approval, ApprovalCard, ceilingOf, Status, wishOf } from "./approval.tsx";

const COUNT_REFRESH_MS = 20_000;
const MOST_COUNTED = 99;
const MOST_EARLIER = 50;

/** The inbox tells the menu's count that it is out of date. */
const changes = new EventTarget();

/** For the menu. A failure shows nothing, and is the inbox's to report. */
export function WaitingCount() {
  const { api } = useSession();
  const query = { status: "pending", limit: MOST_COUNTED } as const;
  const { value, reload } = useLive(
    (signal) => api("GET /api/v1/agents/approvals", { query, signal }),
    [],
    COUNT_REFRESH_MS,
  );
  useEffect(() => {
    changes.addEventListener("change", reload);
    return () => changes.removeEventListener("change", reload);
  }, []);
  if (!value?.data.length) return null;
  return (
    <Badge tone="warn">
      {value.data.length}
      {value.next_cursor && "+"}
      <span class="unseen"> waiting</span>
    </Badge>
  );
}

export function Approvals() {
  const { api } = useSession();
  const load = useLive((signal) =>
    allPages((cursor) => api("GET /api/v1/agents/approvals", { query: { cursor, limit: 1000 }, signal })),
  );
  const waiting = load.value?.filter(({ status }) => status === "pending");
  useEffect(() => void changes.dispatchEvent(new Event("change")), [waiting?.length]);

  // A card stays once it is answered, and new ones go below, so that no other's Approve slides under the pointer.
  const cards = useRef(new Map<string, Approval>()).current;
  for (const approval of load.value?.toReversed() ?? [])
    if (approval.status === "pending" || cards.has(approval.id)) cards.set(approval.id, approval);
  const listed = new Set(load.value?.map(({ id }) => id));
  for (const id of cards.keys()) if (!listed.has(id)) cards.delete(id);

  return (
    <>
      <Heading
        title="Approvals"
        lead="Each is good for one request, for 15 minutes from the asking. The prompt is not kept, so it cannot be shown."
      />
      <Loaded from={load}>
        {(all) => (
          <>
            {cards.size === 0 && (
              <Empty title="Nothing is waiting">
                When a rulebook has an agent ask, its request appears here.
              </Empty>
            )}
            {[...cards.values()].map((approval) => (
              <ApprovalCard key={approval.id} of={approval} onAnswered={load.reload} />
            ))}
            <Earlier rows={all.filter(({ id }) => !cards.has(id)).slice(0, MOST_EARLIER)} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Earlier({ rows }: { rows: Approval[] }) {
  const nameOf = useKeyNames();
  if (rows.length === 0) return null;
  return (
    <Section title="Earlier">
      <Table
        label="Earlier requests"
        rows={rows}
        keyOf={({ id }) => id}
        columns={[
          {
            title: "Request",
            cell: (approval) => (
              <>
                <a href={hrefOf(["agents", approval.agent_key_hash])}>{approval.agent_name}</a>
                <small>Asked to {wishOf(approval)}</small>
              </>
            ),
          },
          {
            title: "Answer",
            cell: (approval) => (
              <>
                <Status of={approval} />
                {approval.decided_by && <small class="agents-text">By {nameOf(approval.decided_by)}</small>}
              </>
            ),
          },
          { title: "At most", kind: "number", cell: ceilingOf },
          { title: "Asked", kind: "number", cell: ({ requested_at }) => moment(requested_at) },
        ]}
      />
    </Section>
  );
}
