import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Facts, Section, Stat } from "../../ui/bits.tsx";
import { count, duration, exactUsd, words } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";
import { type Column, Table } from "../../ui/table.tsx";
import { appName, type Call, keyName, OUTCOMES } from "./calls.ts";
import { Receipt } from "./receipt.tsx";

export function CallPage({ id, back }: { id: string; back: string }) {
  const { api } = useSession();
  const load = useLoad((signal) => api("GET /api/v1/activity/{id}", { params: { id }, signal }), [id]);
  return (
    <>
      <Heading title="Call" lead={<code>{id}</code>}>
        <a class="button" href={back}>
          Back to activity
        </a>
      </Heading>
      <Loaded from={load}>
        {({ data: call }) => (
          <>
            <Figures call={call} />
            <div class="columns activity-call">
              <div class="stack">
                <Section title="Facts">
                  <div class="card">
                    <Particulars call={call} />
                  </div>
                </Section>
                <Section title="Attempts">
                  <Attempts call={call} />
                </Section>
              </div>
              <Receipt call={call} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function Figures({ call }: { call: Call }) {
  const { prompt_tokens, completion_tokens, first_token_ms } = call;
  const { title, means } = OUTCOMES[call.outcome];
  const split = `${count(prompt_tokens)} in, ${count(completion_tokens)} out`;
  return (
    <div class="stats">
      <Stat label="Charged">{exactUsd(BigInt(call.cost_pico))}</Stat>
      <Stat label="Tokens" note={call.usage_estimated ? `${split}, by our estimate` : split}>
        {count(prompt_tokens + completion_tokens)}
      </Stat>
      <Stat label="Took" note={first_token_ms !== null && `${duration(first_token_ms)} to the first token`}>
        {duration(call.duration_ms)}
      </Stat>
      <Stat label="Outcome" note={means}>
        {title}
      </Stat>
    </div>
  );
}

function Particulars({ call }: { call: Call }) {
  const some = (amount: number) => amount > 0 && count(amount);
  const { model, key_hash: key, byok_pico, uncovered_pico, source_id, project, leg, part_of } = call;
  return (
    <Facts
      of={{
        Ended: new Date(call.created_at).toLocaleString(undefined, {
          dateStyle: "medium",
          timeStyle: "long",
        }),
        Model: <a href={hrefOf(["activity"], { model })}>{model}</a>,
        Provider: call.provider,
        Key: <a href={hrefOf(["activity"], { key })}>{keyName(call)}</a>,
        Project: project && <a href={hrefOf(["activity"], { project })}>{project}</a>,
        App: call.app && appName(call.app),
        Kind: `${call.operation}${call.streamed ? ", streamed" : ""}${call.cached ? ", from the response cache" : ""}`,
        Lane: call.lane,
        "Finish reason": call.finish_reason && words(call.finish_reason),
        "Reasoning tokens": some(call.reasoning_tokens),
        "Cached tokens read": some(call.cache_read_tokens),
        "Cached tokens written": some(call.cache_write_tokens),
        Images: some(call.images),
        "Search units": some(call.search_units),
        Discount: call.discount_bps > 0 && `${call.discount_bps / 100}%`,
        "Your provider key":
          byok_pico !== null && `${exactUsd(BigInt(byok_pico))} at list price, billed by the provider`,
        "Over a cap": uncovered_pico !== "0" && `${exactUsd(BigInt(uncovered_pico))}, which was not charged`,
        "JSON check": call.json_check,
        Repairs: leg === "repair" && part_of && <a href={hrefOf(["activity", part_of])}>{part_of}</a>,
        Leg: leg && leg !== "repair" && `${leg}, of ${part_of}`,
        "Made by": source_id && <code>{source_id}</code>,
      }}
    />
  );
}

type Attempt = Call["attempts"][number] & { number: number };

const ATTEMPT_COLUMNS: Column<Attempt>[] = [
  {
    title: "Provider",
    cell: ({ number, provider, model, byok }) => (
      <>
        {number}. {provider}
        <small>{byok ? `${model}, with your own key` : model}</small>
      </>
    ),
  },
  {
    title: "Result",
    cell: ({ code }) => (
      <Badge tone={code === "ok" ? "good" : "bad"}>{code === "ok" ? "served" : words(code)}</Badge>
    ),
  },
  { title: "HTTP", kind: "number", cell: ({ status }) => status },
  { title: "Took", kind: "number", cell: ({ duration_ms }) => duration(duration_ms) },
];

function Attempts({ call }: { call: Call }) {
  return (
    <Table
      label="Attempts"
      rows={call.attempts.map((attempt, index) => ({ ...attempt, number: index + 1 }))}
      columns={ATTEMPT_COLUMNS}
      keyOf={({ number }) => number}
      empty={
        <Empty title="No provider was asked">{call.cached && "The response cache had the answer."}</Empty>
      }
    />
  );
}
