import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Choice, Empty, Section } from "../../ui/bits.tsx";
import { CopyButton } from "../../ui/code.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { downloadJson } from "../../ui/download.ts";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import { count, exactUsd, moment } from "../../ui/format.ts";
import { Loaded, Pager, usePaged } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";

type TrackRecord = ItemOf<"GET /api/v1/agents/{key_hash}/track-records">;

const PERIODS = { "7": "7 days", "30": "30 days", "90": "90 days" };

export function TrackRecords({ keyHash }: { keyHash: string }) {
  const { api, may } = useSession();
  const params = { key_hash: keyHash };
  const [period, setPeriod] = useState<keyof typeof PERIODS>("30");
  const [proving, setProving] = useState<TrackRecord | null>(null);
  const records = usePaged((cursor, signal) =>
    api("GET /api/v1/agents/{key_hash}/track-records", { params, query: { cursor }, signal }),
  );
  async function issue() {
    await api("POST /api/v1/agents/{key_hash}/track-records", { params, body: { days: Number(period) } });
    records.reload();
  }
  const actions = may("manage_team") && (
    <>
      <Choice label="Period" options={PERIODS} value={period} onChange={setPeriod} />
      <ActionButton onClick={issue}>Issue a track record</ActionButton>
    </>
  );
  return (
    <Section title="Track records" actions={actions}>
      <Loaded from={records}>
        {(rows) => (
          <Table
            label="Track records"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No track records">
                One has the agent's totals, signed, and a Merkle root with which any of its receipts can be
                proved.
              </Empty>
            }
            columns={[
              { title: "Period", cell: ({ claims }) => `${moment(claims.from)} to ${moment(claims.to)}` },
              {
                title: "Receipts",
                kind: "number",
                cell: ({ claims }) => `${claims.truncated ? "The newest " : ""}${count(claims.receipts)}`,
              },
              { title: "Charged", kind: "number", cell: ({ claims }) => exactUsd(BigInt(claims.cost_pico)) },
              { title: "Expires", kind: "number", cell: ({ claims }) => moment(claims.exp * 1000) },
              {
                title: "Actions",
                kind: "actions",
                cell: (record) => (
                  <>
                    <CopyButton text={record.signed} />
                    <button type="button" class="quiet" onClick={() => setProving(record)}>
                      Prove a receipt
                    </button>
                  </>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      <Pager of={records} />
      {proving && <Prove keyHash={keyHash} record={proving} onClose={() => setProving(null)} />}
    </Section>
  );
}

function Prove({ keyHash, record, onClose }: { keyHash: string; record: TrackRecord; onClose(): void }) {
  const { api } = useSession();
  async function save(fields: FormData) {
    const query = { receipt_id: textOf(fields, "receipt_id") };
    const params = { key_hash: keyHash, id: record.id };
    const { data } = await api("GET /api/v1/agents/{key_hash}/track-records/{id}/proof", { params, query });
    downloadJson(`inclusion-${query.receipt_id}.json`, { signed: record.signed, inclusion: data });
    onClose();
  }
  return (
    <Dialog title="Prove a receipt" onClose={onClose}>
      <Form submit="Download the proof" onSubmit={save} onCancel={onClose}>
        <Field label="The call's id" hint="Anyone can post the file to /api/v1/agents/certificates/verify.">
          <input name="receipt_id" required placeholder="gen-…" />
        </Field>
      </Form>
    </Dialog>
  );
}
