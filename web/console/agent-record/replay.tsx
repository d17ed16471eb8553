import { useState } from "preact/hooks";
import type { BodyOf, DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Choice, Section, Stat } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { count, moment, plural, usd } from "../../ui/format.ts";
import { Table } from "../../ui/table.tsx";
import { Decision } from "./decision.tsx";
import { DECISIONS, REASONS, whatWasAsked, whyStopped } from "./words.ts";
import "./agent-record.css";

type Route = "POST /api/v1/agents/{key_hash}/replay";
type Report = DataOf<Route>;

const PERIODS = { "1": "24 hours", "3": "3 days", "7": "7 days" };

/** It runs only when asked, since replays are rationed. It has no form, so it can stand inside an editor's. */
export function Replay({ keyHash, policy }: { keyHash: string; policy: BodyOf<Route>["policy"] }) {
  const { api } = useSession();
  const [period, setPeriod] = useState<keyof typeof PERIODS>("7");
  const [done, setDone] = useState<{ asked: string; report: Report } | null>(null);
  const input = { params: { key_hash: keyHash }, body: { policy, days: Number(period) } };
  const asked = JSON.stringify(input);
  const run = async () =>
    setDone({ asked, report: (await api("POST /api/v1/agents/{key_hash}/replay", input)).data });
  return (
    <Section title="Replay">
      <div class="row">
        <Choice label="Replay the last" options={PERIODS} value={period} onChange={setPeriod} />
        <ActionButton onClick={run}>Replay</ActionButton>
      </div>
      <div class="stack agent-record" aria-live="polite">
        {done?.asked === asked ? (
          <Findings of={done.report} />
        ) : (
          <p class="faint">
            {done
              ? "The draft or the period has changed. Replay it again."
              : "See what these rules would have said to what the agent did. Nothing is saved."}
          </p>
        )}
      </div>
    </Section>
  );
}

function Findings({ of: report }: { of: Report }) {
  const { requests, changed, was, would, changes, reasons, stops } = report;
  if (requests === 0)
    return <p class="note plain">The agent asked for nothing since {moment(report.from)}.</p>;
  return (
    <>
      <p>
        Of {plural(requests, "request")} since {moment(report.from)}, {changed ? count(changed) : "none"}{" "}
        would have gone differently.{" "}
        {reasons.map(({ code, count: times }) => `${REASONS[code]}: ${count(times)}.`).join(" ")}
      </p>
      <div class="stats">
        <Stat label="Allowed" note={`Was ${count(was.allow)}`}>
          {count(would.allow)}
        </Stat>
        <Stat label="Denied" note={`Was ${count(was.deny)}`}>
          {count(would.deny)}
        </Stat>
        <Stat label="Needing approval" note={`Was ${count(was.ask)}`}>
          {count(would.ask)}
        </Stat>
        <Stat label="Held back" note={`Of ${usd(report.spent_usd)} spent`}>
          {usd(report.withheld_usd)}
        </Stat>
      </div>
      {stops[0] && (
        <p class="note warn">
          It would have been stopped on {moment(stops[0].at)}. {whyStopped(stops[0].cause)}.
        </p>
      )}
      {caveatsOf(report).map((caveat) => (
        <p key={caveat} class="note plain">
          {caveat}
        </p>
      ))}
      {changed > 0 && (
        <Table
          label="What would change"
          rows={changes}
          keyOf={({ id }) => id}
          // No more fit beside the editor.
          columns={[
            {
              title: "Request",
              cell: ({ intent, was, at }) => (
                <>
                  {whatWasAsked(intent)}
                  <small>
                    {DECISIONS[was].word}, {moment(at)}
                  </small>
                </>
              ),
            },
            { title: "Would be", cell: ({ would, reasons }) => <Decision is={would} reasons={reasons} /> },
          ]}
        />
      )}
      {changed > changes.length && <p class="faint small">These are the first {changes.length}.</p>}
    </>
  );
}

function caveatsOf({ truncated, from, unknown }: Report): string[] {
  return [
    truncated && `There was too much to replay, so this begins on ${moment(from)}.`,
    unknown.tools > 0 &&
      `The tools of ${plural(unknown.tools, "call")} were not recorded, so the rule on tools was not tried on them.`,
    unknown.worst_cases > 0 &&
      `${plural(unknown.worst_cases, "call")} came before it had a rulebook. The replay goes by their real cost, and a live call by its worst case, which is higher.`,
    unknown.costs > 0 &&
      `The cost of ${plural(unknown.costs, "request")} is not known, and counts as nothing.`,
    unknown.autonomy && "The replay starts on the lowest rung.",
  ].filter((caveat) => caveat !== false);
}
