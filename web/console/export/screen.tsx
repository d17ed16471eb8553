import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge } from "../../ui/bits.tsx";
import { today } from "../../ui/days.ts";
import { plural } from "../../ui/format.ts";
import { Heading } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { type Counts, exportOf } from "./file.ts";
import { PARTS, type Part } from "./parts.ts";
import { SavingNote, useSaving } from "./saving.tsx";

export function Export() {
  const session = useSession();
  const saving = useSaving();
  const [counts, setCounts] = useState<Counts>({});
  const isCounted = saving.isBusy || saving.state.kind === "saved";
  const start = () =>
    saving.start(`waybill-export-${today()}.jsonl`, (signal) => exportOf(session, signal, setCounts));

  function stateOf({ type, needs }: Part) {
    if (!session.may(needs)) return <span class="faint">Not with this key</span>;
    const records = isCounted ? counts[type] : undefined;
    if (records !== undefined) return <Badge tone="good">{plural(records, "record")}</Badge>;
    return <Badge>{saving.isBusy ? "Waiting" : "Included"}</Badge>;
  }
  const columns: Column<Part>[] = [
    {
      title: "Part",
      cell: ({ title, holds }) => (
        <>
          {title}
          <small>{holds}</small>
        </>
      ),
    },
    { title: "In the file", kind: "number", cell: stateOf },
  ];
  const whose = session.may("read_account") ? "this account's records" : "this key's own calls and batches";

  return (
    <>
      <Heading
        title="Export"
        lead={`One file of ${whose}, in JSON Lines. Your browser builds it, so stay on this screen until it is saved.`}
      >
        <button type="button" class="primary" aria-busy={saving.isBusy} onClick={start}>
          Download the export
        </button>
      </Heading>
      <SavingNote of={saving} />
      <Table label="Parts of the export" rows={PARTS} columns={columns} keyOf={({ type }) => type} />
      <p class="faint small">
        The file is not encrypted. It has no key or secret, and no prompt or answer but those of schedules.
      </p>
    </>
  );
}
