import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice, Facts } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { count, moment, plural, usd } from "../../ui/format.ts";
import { Loaded } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { AgentActivity } from "../agent-record/activity.tsx";
import { AgentProofs } from "../agent-record/proofs.tsx";
import type { Key } from "../keys/key.ts";
import { type Agent, powersOver, useKeys, useLive } from "./agent.ts";
import { Duplicate } from "./making.tsx";
import { Oversight } from "./oversight.tsx";
import { Rules, RuleVersions } from "./rules.tsx";
import { Sessions } from "./sessions.tsx";
import { rungInWords, Spend, State, stopInWords, WINDOWS, type Window } from "./standing.tsx";
import { StopSwitch } from "./stops.tsx";

const TABS = {
  rulebook: "Rulebook",
  activity: "Activity",
  versions: "Versions",
  sessions: "Sessions",
  oversight: "Oversight",
  record: "Record",
};
type Tab = keyof typeof TABS;

/** A session may not read its agent's record. */
const { activity: _activity, record: _record, ...SESSION_TABS } = TABS;

/** `hash` may be `me`. */
export function AgentPage({ hash }: { hash: string }) {
  const session = useSession();
  const { api, may } = session;
  const load = useLive(
    async (signal) =>
      (await api("GET /api/v1/agents/{key_hash}", { params: { key_hash: hash }, signal })).data,
  );
  const agent = load.value;
  const keys = useKeys([agent?.key_hash]).value ?? [];
  const powers = powersOver(
    session,
    keys.find((key) => key.hash === agent?.key_hash),
  );
  const [isDuplicating, setDuplicating] = useState(false);
  return (
    <>
      <Heading title={agent?.name ?? "Agent"} lead={agent && <code>{agent.label}</code>}>
        {agent && may("read_team") && (
          <a class="button" href={hrefOf(["key-settings"], { key: agent.key_hash })}>
            Key settings
          </a>
        )}
        {agent?.policy && powers.mayRule && (
          <ActionButton onClick={() => setDuplicating(true)}>Duplicate</ActionButton>
        )}
        {agent && <StopSwitch of={agent} powers={powers} onChanged={load.reload} />}
      </Heading>
      <Loaded from={load}>
        {(agent) => (
          <>
            {agent.stop && <p class="note bad">{stopInWords(agent.stop)}</p>}
            <Standing of={agent} />
            <Tabs agent={agent} keys={keys} {...powers} onChanged={load.reload} />
            {isDuplicating && <Duplicate of={agent} onClose={() => setDuplicating(false)} />}
          </>
        )}
      </Loaded>
    </>
  );
}

function Standing({ of: agent }: { of: Agent }) {
  const { may } = useSession();
  const { pending_approvals, active_at, next_work_at, held_usd, open_sessions } = agent;
  const waiting = plural(pending_approvals, "approval");
  return (
    <div class="card columns agents-standing">
      <Facts
        of={{
          State: <State of={agent} />,
          "Waiting for":
            pending_approvals > 0 &&
            (may("read_team") ? <a href={hrefOf(["approvals"])}>{waiting}</a> : waiting),
          "Last active": active_at && moment(active_at),
          "Next works": next_work_at && moment(next_work_at),
          Trust: rungInWords(agent),
          "Held for calls": held_usd > 0 && usd(held_usd),
          "Open sessions": count(open_sessions),
        }}
      />
      {agent.policy && (
        <Facts
          of={Object.fromEntries(
            (Object.keys(WINDOWS) as Window[]).map((window) => [
              WINDOWS[window],
              <Spend key={window} of={agent} window={window} />,
            ]),
          )}
        />
      )}
    </div>
  );
}

function Tabs(props: { agent: Agent; keys: Key[]; mayStop: boolean; mayRule: boolean; onChanged(): void }) {
  const { path, query } = usePlace();
  const tabs: Record<string, string> = useSession().key?.parent ? SESSION_TABS : TABS;
  const tab = (Object.keys(tabs) as Tab[]).find((name) => name === query.get("tab")) ?? "rulebook";
  const show = (tab: string) => go(hrefOf(path, { tab }), { replace: true });
  return (
    <>
      <Choice label="Show" options={tabs} value={tab} onChange={show} />
      {/* It stays mounted, so that a look at another tab loses no draft. */}
      <div class="stack" hidden={tab !== "rulebook"}>
        <Rules {...props} />
      </div>
      {tab === "activity" && <AgentActivity keyHash={props.agent.key_hash} />}
      {tab === "versions" && <RuleVersions {...props} />}
      {tab === "sessions" && <Sessions {...props} />}
      {tab === "oversight" && <Oversight {...props} />}
      {tab === "record" && <AgentProofs keyHash={props.agent.key_hash} />}
    </>
  );
}
