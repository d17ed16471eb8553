import type { ComponentChildren } from "preact";
import { allowsModel } from "../../../core/keys/settings.ts";
import { publicApi } from "../../api/client.ts";
import { type Session, useSession } from "../../api/session.tsx";
import { byPrice, canChat } from "../../models/filter.ts";
import { useLoad, useReturn } from "../../ui/load.tsx";
import { hrefOf } from "../../ui/router.ts";
import { Snippets } from "../../ui/snippets.tsx";

interface Task {
  title: string;
  isDone: boolean;
  how: ComponentChildren;
}

/** Only what this key can see and do. */
async function readState({ api, may }: Session, signal: AbortSignal) {
  const isManager = may("manage_account");
  const [calls, own, credits, keys] = await Promise.all([
    api("GET /api/v1/activity", { query: { outcome: "complete", limit: 1 }, signal }),
    api("GET /api/v1/key", { signal }),
    isManager ? api("GET /api/v1/credits", { signal }) : null,
    isManager ? api("GET /api/v1/keys", { query: { limit: 1000 }, signal }) : null,
  ]);
  // Retention may have deleted the calls, but not what they cost.
  const hasCalled = calls.data.length > 0 || [own.data, ...(keys?.data ?? [])].some(({ usage }) => usage > 0);
  return { hasCalled, credits: credits?.data, keys: keys?.data };
}

function tasksOf({ hasCalled, credits, keys }: Awaited<ReturnType<typeof readState>>): Task[] {
  const call = { title: "Make your first call", isDone: hasCalled, how: <FirstCall /> };
  if (!credits || !keys) return [call];
  const toKeys = <a href={hrefOf(["keys"])}>Go to keys</a>;
  return [
    {
      title: "Get credit",
      isDone: credits.total_credits > 0,
      how: (
        <p>
          Calls are prepaid. <a href={hrefOf(["funds"])}>See how to add funds</a>
        </p>
      ),
    },
    call,
    {
      title: "Make a key for your app",
      isDone: keys.some(({ scope }) => scope === "inference"),
      how: <p>An inference key can call models, and cannot manage the account. {toKeys}</p>,
    },
    {
      title: "Give a key a budget",
      isDone: keys.some(({ limit }) => limit !== null),
      how: <p>A key is stopped at its limit, however many calls it makes at once. {toKeys}</p>,
    },
  ];
}

/** It folds after the first call, and goes when nothing is left. The figures beside it report any failure to load. */
export function Checklist() {
  const session = useSession();
  const { value: state, reload } = useLoad((signal) => readState(session, signal));
  useReturn(reload);
  if (!state) return null;
  const tasks = tasksOf(state);
  const done = tasks.filter(({ isDone }) => isDone).length;
  if (done === tasks.length) return null;
  return (
    <details class="card overview-checklist" open={!state.hasCalled}>
      <summary>
        <strong>Get started</strong>{" "}
        <span class="faint small">
          {done} of {tasks.length} done
        </span>
      </summary>
      <ol class="steps" aria-label="First steps">
        {tasks.map(({ title, isDone, how }, index) => (
          <li key={title}>
            <span class={`step-mark ${isDone ? "good" : "info"}`} aria-hidden="true">
              {isDone ? "✓" : index + 1}
            </span>
            <div class="overview-task">
              <strong class={isDone ? "faint" : undefined}>
                {isDone && <span class="unseen">Done: </span>}
                {title}
              </strong>
              {!isDone && how}
            </div>
          </li>
        ))}
      </ol>
    </details>
  );
}

function FirstCall() {
  const { key } = useSession();
  const { value: models } = useLoad((signal) => publicApi("GET /api/v1/models", { signal }));
  const allowed = { allowedModels: key?.allowed_models ?? null };
  const [cheapest] = (models?.data ?? [])
    .filter((model) => canChat(model) && allowsModel(allowed, model.id))
    .sort(byPrice);
  if (!cheapest)
    return models ? <p>This gateway serves no chat model that this key may call. Ask its operator.</p> : null;
  return (
    <>
      <p>
        <a href={`/chat?${new URLSearchParams({ model: cheapest.id })}`}>Open the chat</a>, or put your key in{" "}
        <code>WAYBILL_API_KEY</code> and run this.
      </p>
      <Snippets call={{ model: cheapest.id, messages: [{ role: "user", content: "Say hello." }] }} />
    </>
  );
}
