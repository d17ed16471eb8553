import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Section } from "../../ui/bits.tsx";
import { compact, count, usd } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { appName } from "../activity/calls.ts";
import { RetentionNote } from "../activity/retention.tsx";
import { usePeriod } from "../reports/period.tsx";
import { KeptApps } from "./apps.tsx";
import "./rankings.css";

interface Row {
  name: string;
  calls: number;
  tokens: number;
  cost_pico?: string;
}

export function Rankings() {
  const { api, may } = useSession();
  const { query, choice, whose } = usePeriod("rankings");
  const load = useLoad((signal) => api("GET /api/v1/rankings", { query, signal }), [query]);
  return (
    <>
      <Heading title="Rankings" lead={`The apps and models of ${whose}, by tokens. Days are in UTC.`}>
        {choice}
      </Heading>
      <Loaded from={load}>
        {({ data }) => (
          <>
            <RetentionNote keptFrom={data.kept_from} from={data.from} />
            <Pair titles={["Apps", "Models"]} ranked={data} />
            {data.public_rankings && <Public />}
            {may("read_account") && <KeptApps isPublic={data.public_rankings} onChange={load.reload} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function Public() {
  const { api } = useSession();
  const load = useLoad((signal) => api("GET /api/v1/rankings/public", { signal }));
  return (
    <Loaded from={load}>
      {({ data }) => (
        <Pair titles={["Public apps, last 7 days", "Public models, last 7 days"]} ranked={data} isPublic />
      )}
    </Loaded>
  );
}

function Pair(props: {
  titles: [string, string];
  ranked: DataOf<"GET /api/v1/rankings/public">;
  isPublic?: boolean;
}) {
  const { titles, ranked, isPublic } = props;
  const howApps = isPublic
    ? "An app appears once its account lists it, from the day after its calls."
    : "A call names its app with the headers HTTP-Referer and X-Title.";
  return (
    <div class="columns rankings">
      <Ranking
        title={titles[0]}
        of="App"
        rows={ranked.apps.map((app) => ({ ...app, name: appName(app) }))}
        how={howApps}
      />
      <Ranking
        title={titles[1]}
        of="Model"
        rows={ranked.models.map((row) => ({ ...row, name: row.model }))}
      />
    </div>
  );
}

function Ranking({ title, of, rows, how }: { title: string; of: string; rows: Row[]; how?: string }) {
  const columns: Column<Row & { place: number }>[] = [
    { title: of, cell: ({ place, name }) => `${place}. ${name}` },
    { title: "Calls", kind: "number", cell: (row) => count(row.calls) },
    { title: "Tokens", kind: "number", cell: (row) => compact(row.tokens) },
  ];
  if (rows[0]?.cost_pico)
    columns.push({ title: "Spend", kind: "number", cell: (row) => usd(BigInt(row.cost_pico ?? 0)) });
  return (
    <Section title={title}>
      <Table
        label={title}
        rows={rows.map((row, index) => ({ ...row, place: index + 1 }))}
        columns={columns}
        keyOf={({ place }) => place}
        empty={<Empty title={`No ${of.toLowerCase()}s in this period`}>{how}</Empty>}
      />
    </Section>
  );
}
