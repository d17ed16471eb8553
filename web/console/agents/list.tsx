import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment, plural } from "../../ui/format.ts";
import { Loaded } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import type { Column } from "../../ui/table.tsx";
import { SearchedTable } from "../keys/searched-table.tsx";
import { type Agent, type Powers, powersOver, useKeys, useLive } from "./agent.ts";
import { Leash, NewAgent } from "./making.tsx";
import { rungInWords, Spend, State, stopInWords, WINDOWS, type Window } from "./standing.tsx";
import { StopDialog, StopSwitch } from "./stops.tsx";

export function AgentList() {
  const session = useSession();
  const { api, may } = session;
  const load = useLive(async (signal) => (await api("GET /api/v1/agents", { signal })).data);
  const agents = load.value ?? [];
  const keys = useKeys(agents.map(({ key_hash }) => key_hash)).value ?? [];
  const [open, setOpen] = useState<"new" | "leash" | "stop" | null>(null);
  const [done, setDone] = useState("");
  const close = () => setOpen(null);

  const keyOf = new Map(keys.map((key) => [key.hash, key]));
  const powers = ({ key_hash }: Agent) => powersOver(session, keyOf.get(key_hash));
  const ruled = new Set(agents.filter(({ policy }) => policy).map(({ key_hash }) => key_hash));
  const unruled = keys.filter(
    (key) => !ruled.has(key.hash) && !key.replaced_by && powersOver(session, key).mayRule,
  );
  const isAnyRunning = agents.some(
    (one) => one.policy && (!one.stop || one.stop.until) && powers(one).mayStop,
  );
  const isAnyHeld = agents.some((one) => one.stop?.cause === "owner" && powers(one).mayRule);

  const tell =
    (verb: string, rest = "") =>
    ({ data }: { data: { key_hashes: string[] } }) => {
      setDone(`${verb} ${plural(data.key_hashes.length, "agent")}.${rest}`);
      load.reload();
    };
  const left = agents.some(({ stop }) => stop && stop.cause !== "owner")
    ? " Those that their rulebooks stopped are resumed one at a time."
    : "";

  return (
    <>
      <Heading
        title="Agents"
        lead="An agent is a key with a rulebook, which is judged before each of its calls."
      >
        {isAnyRunning && <ActionButton onClick={() => setOpen("stop")}>Stop all</ActionButton>}
        {isAnyHeld && (
          <ActionButton onClick={() => api("POST /api/v1/agents/resume-all").then(tell("Resumed", left))}>
            Resume all
          </ActionButton>
        )}
        {load.value && unruled.length > 0 && (
          <ActionButton onClick={() => setOpen("leash")}>Use an existing key</ActionButton>
        )}
        {may("manage_team") && (
          <ActionButton class="primary" onClick={() => setOpen("new")}>
            New agent
          </ActionButton>
        )}
      </Heading>
      <p class={done ? "note info" : "unseen"} role="status">
        {done}
      </p>
      <Loaded from={load}>
        {(all) => (
          <AgentTable
            all={all}
            powers={powers}
            onChanged={() => {
              setDone("");
              load.reload();
            }}
          />
        )}
      </Loaded>
      {open === "new" && <NewAgent onClose={close} />}
      {open === "leash" && (
        <Leash keys={unruled} onSaved={(hash) => go(hrefOf(["agents", hash]))} onClose={close} />
      )}
      {open === "stop" && (
        <StopDialog
          title="Stop all agents"
          submit="Stop them"
          onStop={(body) => api("POST /api/v1/agents/stop-all", { body }).then(tell("Stopped"))}
          onClose={close}
        >
          This stops each key that has a rulebook and that you manage, and ends their streams within five
          seconds. Other keys go on.
        </StopDialog>
      )}
    </>
  );
}

function AgentTable(props: { all: Agent[]; powers(agent: Agent): Powers; onChanged(): void }) {
  const { all, powers, onChanged } = props;
  const columns: Column<Agent>[] = [
    { title: "Agent", cell: (agent) => <Name of={agent} /> },
    { title: "State", cell: (agent) => <Glance of={agent} /> },
    ...(Object.keys(WINDOWS) as Window[]).map((window) => ({
      title: WINDOWS[window],
      cell: (agent: Agent) => <Spend of={agent} window={window} />,
    })),
    {
      title: "Actions",
      kind: "actions",
      cell: (agent) => <StopSwitch of={agent} powers={powers(agent)} class="quiet" onChanged={onChanged} />,
    },
  ];
  return (
    <SearchedTable
      label="Agents"
      rows={all}
      columns={columns}
      keyOf={({ key_hash }) => key_hash}
      empty={
        all.length > 0 ? (
          <Empty title="No agent matches" />
        ) : (
          <Empty title="No agents yet">
            A rulebook caps what a key spends, has it ask before a dear call, and stops it if it runs away.
          </Empty>
        )
      }
    />
  );
}

function Name({ of: agent }: { of: Agent }) {
  return (
    <>
      <a href={hrefOf(["agents", agent.key_hash])}>{agent.name}</a>
      <small>
        <code>{agent.label}</code>
      </small>
      <small>{agent.policy ? rungInWords(agent) : "No rulebook"}</small>
    </>
  );
}

function Glance({ of: agent }: { of: Agent }) {
  const { stop, pending_approvals: waiting, next_work_at } = agent;
  return (
    <div class="agents-glance">
      <State of={agent} />
      {stop && <small>{stopInWords(stop)}</small>}
      {waiting > 0 && (
        <small>
          <a href={hrefOf(["approvals"])}>{plural(waiting, "approval")} waiting</a>
        </small>
      )}
      {next_work_at && <small>Next works {moment(next_work_at)}</small>}
    </div>
  );
}
