import { useSession } from "../../api/session.tsx";
import { Badge, Empty } from "../../ui/bits.tsx";
import { count, duration, exactUsd, moment } from "../../ui/format.ts";
import { Loaded, type Paged, Pager, usePaged } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf, usePlace } from "../../ui/router.ts";
import { type Column, Table } from "../../ui/table.tsx";
import { patient } from "../export/patient.ts";
import { SavingNote, useSaving } from "../export/saving.tsx";
import { CallPage } from "./call.tsx";
import {
  appName,
  type Call,
  type Filters,
  filtersIn,
  keyName,
  OUTCOMES,
  type Query,
  readCalls,
  whoseCalls,
} from "./calls.ts";
import { csvOf, jsonOf } from "./files.ts";
import { FilterBar } from "./filters.tsx";
import "./activity.css";

const PAGE_SIZE = 25;

/** The page of the list is held here, so that it is the same after a look at one call. */
export function Activity() {
  const { api } = useSession();
  const { path, query } = usePlace();
  const filters = filtersIn(query);
  // The gateway checks the values, and its refusal is shown.
  const calls = usePaged(
    (cursor, signal) => readCalls(api, { ...(filters as Query), limit: PAGE_SIZE, cursor }, signal),
    [filters],
  );
  const id = path[0] === "activity" ? path[1] : undefined;
  return id ? (
    <CallPage id={id} back={hrefOf(["activity"], filters)} />
  ) : (
    <List filters={filters} calls={calls} />
  );
}

function List({ filters, calls }: { filters: Filters; calls: Paged<Call> }) {
  const { api, may } = useSession();
  const saving = useSaving();
  const isFiltered = Object.keys(filters).length > 0;
  const save = (kind: "csv" | "json", piecesOf: typeof csvOf) =>
    saving.start(`waybill-activity.${kind}`, (signal) => piecesOf(patient(api), filters as Query, signal));
  const empty = isFiltered ? (
    <Empty title="No call matches these filters" />
  ) : (
    <Empty title="No calls yet">
      Each call appears here with its charge and its receipt, and never with its prompt or answer.
    </Empty>
  );
  return (
    <>
      <Heading title="Activity" lead={`Every call of ${whoseCalls(may)}, newest first.`}>
        <button type="button" aria-disabled={saving.isBusy} onClick={() => save("csv", csvOf)}>
          Download CSV
        </button>
        <button type="button" aria-disabled={saving.isBusy} onClick={() => save("json", jsonOf)}>
          Download JSON
        </button>
        <button type="button" class="quiet" onClick={calls.reload}>
          Refresh
        </button>
      </Heading>
      <SavingNote of={saving} />
      <div class="section">
        <FilterBar filters={filters} />
        {isFiltered && (
          <p class="small">
            <a href={hrefOf(["activity"])}>Clear the filters</a>
          </p>
        )}
      </div>
      <Loaded from={calls}>
        {(rows) => (
          <Table
            label="Calls"
            rows={rows}
            columns={columnsOf(filters)}
            keyOf={({ id }) => id}
            empty={empty}
          />
        )}
      </Loaded>
      <Pager of={calls} />
    </>
  );
}

function columnsOf(filters: Filters): Column<Call>[] {
  return [
    {
      title: "Time",
      cell: (call) => (
        <a class="unbroken" href={hrefOf(["activity", call.id], filters)}>
          {moment(call.created_at)}
        </a>
      ),
    },
    {
      title: "Model",
      cell: ({ model, provider, lane, cached, leg }) => (
        <span class="activity-name">
          {model}
          <small>
            {[provider, lane !== "public" && lane, cached && "cached", leg].filter(Boolean).join(" · ")}
          </small>
        </span>
      ),
    },
    {
      title: "Key",
      cell: (call) => (
        <span class="activity-name">
          {keyName(call)}
          <small>{[call.project, call.app && appName(call.app)].filter(Boolean).join(" · ")}</small>
        </span>
      ),
    },
    {
      title: "Outcome",
      cell: ({ outcome }) => <Badge tone={OUTCOMES[outcome].tone}>{OUTCOMES[outcome].title}</Badge>,
    },
    {
      title: "Tokens in / out",
      kind: "number",
      cell: (call) => `${count(call.prompt_tokens)} / ${count(call.completion_tokens)}`,
    },
    { title: "Took", kind: "number", cell: (call) => duration(call.duration_ms) },
    { title: "Cost", kind: "number", cell: (call) => exactUsd(BigInt(call.cost_pico)) },
  ];
}
