import { MINUTE_MS } from "../../core/time.ts";
import { type DataOf, publicApi } from "../api/client.ts";
import { Empty, Section } from "../ui/bits.tsx";
import { moment, plural } from "../ui/format.ts";
import { Loaded, useLoad, useRefresh } from "../ui/load.tsx";
import { Heading, mount, Page } from "../ui/page.tsx";
import { IncidentCard } from "./incident.tsx";
import { SurfaceCard } from "./surface.tsx";
import { SURFACE_NAMES } from "./words.ts";

type Board = DataOf<"GET /api/v1/status">;

const STALE_MS = 5 * MINUTE_MS;

function Status() {
  const board = useLoad(async (signal) => (await publicApi("GET /api/v1/status", { signal })).data);
  useRefresh(board, MINUTE_MS);
  return (
    <Page>
      <Heading
        title="Status"
        lead="Measured on real calls in the public lane. Latency is to the first token, or to a whole reply."
      />
      <Loaded from={board}>{(value) => <Report board={value} />}</Loaded>
    </Page>
  );
}

function Report({ board }: { board: Board }) {
  const { open = [], past = [] } = Object.groupBy(board.incidents, ({ resolved_at }) =>
    resolved_at ? "past" : "open",
  );
  const { used = [], unused = [] } = Object.groupBy(board.surfaces, ({ overall }) =>
    overall.availability === null ? "unused" : "used",
  );
  const cards = (incidents: Board["incidents"]) =>
    incidents.map((one) => <IncidentCard key={one.id} of={one} />);
  const [tone, verdict] = verdictOn(board, open.length);
  return (
    <div class="stack">
      <p class={`note ${tone}`} role="status">
        {verdict} As of {moment(board.as_of)}.
      </p>
      {open.length > 0 && <Section title="Open incidents">{cards(open)}</Section>}
      <Section title="Surfaces">
        {used.map((surface) => (
          <SurfaceCard key={surface.surface} of={surface} />
        ))}
        {unused.length > 0 && (
          <p class="faint small">
            No calls in 90 days: {unused.map(({ surface }) => SURFACE_NAMES[surface]).join(", ")}.
          </p>
        )}
      </Section>
      <Section title="Past incidents">
        {past.length > 0 ? cards(past) : <Empty title="None in 90 days" />}
      </Section>
    </div>
  );
}

function verdictOn({ as_of, surfaces }: Board, open: number): [string, string] {
  if (Date.now() - Date.parse(as_of) > STALE_MS) return ["warn", "The gateway cannot read newer figures."];
  if (surfaces.some(({ impact }) => impact)) return ["bad", "Some calls are failing."];
  if (open > 0) return ["warn", `${plural(open, "incident is", "incidents are")} open.`];
  if (surfaces.every(({ now }) => now.availability === null))
    return ["plain", "No incident is open, and there are no recent calls to judge by."];
  return ["good", "Calls are being served."];
}

mount(<Status />);
