import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section, Stat } from "../../ui/bits.tsx";
import { count, exactUsd, plural, usd } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { RetentionNote } from "../activity/retention.tsx";
import { usePeriod } from "./period.tsx";

type Report = DataOf<"GET /api/v1/savings">;

const exactly = (pico: string) => exactUsd(BigInt(pico));
const about = (pico: string) => `about ${usd(BigInt(pico))}`;

const MODELS: Column<Report["by_model"][number]>[] = [
  { title: "Model", cell: ({ model }) => model },
  { title: "Charged", kind: "number", cell: (row) => exactly(row.cost_pico) },
  { title: "Response cache", kind: "number", cell: (row) => exactly(row.response_cache_pico) },
  { title: "Prompt cache", kind: "number", cell: (row) => exactly(row.prompt_cache_pico) },
  { title: "Batch discount", kind: "number", cell: (row) => exactly(row.batch_discount_pico) },
];

const CHEAPER: Column<Report["cheaper_offers"]["offers"][number]>[] = [
  { title: "Model", cell: ({ model }) => model },
  { title: "Served by", cell: ({ provider }) => provider },
  { title: "Cheaper at", cell: ({ cheaper_provider }) => cheaper_provider },
  { title: "Calls", kind: "number", cell: (row) => count(row.calls) },
  { title: "Charged", kind: "number", cell: (row) => exactly(row.cost_pico) },
  { title: "Would save", kind: "number", cell: (row) => about(row.estimated_saving_pico) },
];

export function Savings() {
  const { api } = useSession();
  const { query, choice, whose } = usePeriod("savings");
  const load = useLoad((signal) => api("GET /api/v1/savings", { query, signal }), [query]);
  return (
    <>
      <Heading
        title="Savings"
        lead={`What caching and discounts took off the calls of ${whose}. Days are in UTC.`}
      >
        {choice}
      </Heading>
      <Loaded from={load}>
        {({ data }) => (
          <>
            <RetentionNote keptFrom={data.kept_from} from={data.from} />
            {data.by_model.length > 0 ? (
              <Parts report={data} />
            ) : (
              <Empty title="No calls in this period">What was saved, and what could be, appears here.</Empty>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}

function Parts({ report: { total, by_model, cheaper_offers, unpriced_calls } }: { report: Report }) {
  return (
    <>
      <div class="stats">
        <Stat label="Saved" note={`Beside ${usd(BigInt(total.cost_pico))} charged`}>
          {usd(BigInt(total.saved_pico))}
        </Stat>
        <Stat label="Response cache" note={`${plural(total.cached_calls, "call")} served free`}>
          {usd(BigInt(total.response_cache_pico))}
        </Stat>
        <Stat label="Prompt cache" note="Less the cost of writing to it">
          {usd(BigInt(total.prompt_cache_pico))}
        </Stat>
        <Stat label="Batch discount">{usd(BigInt(total.batch_discount_pico))}</Stat>
      </div>
      {unpriced_calls > 0 && (
        <p class="note plain">
          Savings leave out {plural(unpriced_calls, "older call")}, for which no listed price was recorded.
        </p>
      )}
      <Section title="Models">
        <Table label="Savings by model" rows={by_model} columns={MODELS} keyOf={({ model }) => model} />
      </Section>
      <Section title="Cheaper offers" actions={<Badge tone="warn">Estimate</Badge>}>
        <Table
          label="Cheaper offers"
          rows={cheaper_offers.offers}
          columns={CHEAPER}
          keyOf={({ model, provider }) => `${model} ${provider}`}
          empty={<Empty title="No like offer is cheaper" />}
        />
        {cheaper_offers.offers.length > 0 && (
          <p class="faint small">
            The same tokens at today's prices would save {about(cheaper_offers.estimated_saving_pico)}.
            Another provider may count tokens, cache prompts and answer differently. Add <code>:floor</code>{" "}
            to a model's name to try the cheapest first.
          </p>
        )}
      </Section>
    </>
  );
}
