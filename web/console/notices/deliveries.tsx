import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section, type Tone } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { duration, moment } from "../../ui/format.ts";
import { Loaded, Pager, usePaged, useRefresh } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";
import type { Kind } from "./types.tsx";
import type { Webhook } from "./webhook-form.tsx";

type Delivery = ItemOf<"GET /api/v1/webhooks/{id}/deliveries">;
type Attempt = Delivery["attempts"][number];

const STATES: Record<Delivery["status"], [Tone, string]> = {
  pending: ["info", "Pending"],
  held: ["plain", "Quiet hours"],
  delivered: ["good", "Delivered"],
  failed: ["bad", "Failed"],
  cancelled: ["plain", "Cancelled"],
};

const SILENCES: Partial<Record<Attempt["outcome"], string>> = {
  timeout: "No answer",
  unreachable: "Could not connect",
  blocked: "Not a public URL",
};

function attemptInWords({ outcome, http_status, latency_ms }: Attempt): string {
  return `${SILENCES[outcome] ?? `HTTP ${http_status}`}, ${duration(latency_ms)}`;
}

export function Deliveries({ of: { id, enabled }, kinds }: { of: Webhook; kinds: Kind[] }) {
  const { api } = useSession();
  const deliveries = usePaged(
    (cursor, signal) =>
      api("GET /api/v1/webhooks/{id}/deliveries", { params: { id }, query: { cursor, limit: 50 }, signal }),
    [enabled],
  );
  useRefresh(deliveries, deliveries.value?.some(({ status }) => status === "pending") ? 2000 : 30_000);
  const test = () => api("POST /api/v1/webhooks/{id}/test", { params: { id } }).then(deliveries.reload);
  const resend = (notice: string) =>
    api("POST /api/v1/webhooks/{id}/deliveries/{notice}/retry", { params: { id, notice } }).then(
      deliveries.reload,
    );
  return (
    <Section
      title="Deliveries"
      actions={
        <ActionButton class="primary" onClick={test}>
          Send a test
        </ActionButton>
      }
    >
      <Loaded from={deliveries}>
        {(rows) => (
          <Table
            label="Deliveries"
            rows={rows}
            keyOf={({ id }) => id}
            empty={<Empty title="No deliveries">Each is listed here for 90 days, without its body.</Empty>}
            columns={[
              {
                title: "Notice",
                cell: ({ id, type }) => (
                  <>
                    {kinds.find((kind) => kind.type === type)?.title ?? "Test"}
                    <small>{id}</small>
                  </>
                ),
              },
              { title: "Time", cell: ({ timestamp }) => moment(timestamp) },
              {
                title: "State",
                cell: ({ status, next_attempt_at }) => (
                  <>
                    <Badge tone={STATES[status][0]}>{STATES[status][1]}</Badge>
                    {next_attempt_at && <small>Next: {moment(next_attempt_at)}</small>}
                  </>
                ),
              },
              {
                title: "Attempts",
                cell: ({ attempts }) =>
                  attempts.map((attempt) => <div key={attempt.at}>{attemptInWords(attempt)}</div>),
              },
              {
                title: "Actions",
                kind: "actions",
                cell: ({ id, status }) =>
                  enabled &&
                  status !== "held" && (
                    <ActionButton class="quiet" onClick={() => resend(id)}>
                      Send again
                    </ActionButton>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
      <Pager of={deliveries} />
    </Section>
  );
}
