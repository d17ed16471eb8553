import { useState } from "preact/hooks";
import type { Lane } from "../../../core/lanes/lanes.ts";
import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Choice, Section, type Tone } from "../../ui/bits.tsx";
import { DOLLARS, dollarsOf, numberOf, Options } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import type { Policy } from "./rulebook/draft.ts";
import { LANE_NAMES } from "./rulebook/sentences.ts";
import { namesIn } from "./rulebook/slots.ts";

type Verdict = DataOf<"POST /api/v1/agents/{key_hash}/dry-run">;

const VERDICTS: Record<Verdict["decision"], [string, Tone]> = {
  allow: ["It would be allowed.", "good"],
  ask: ["It would need an approval.", "warn"],
  deny: ["It would be refused.", "bad"],
};

const readCall = (fields: FormData) => ({
  model: textOf(fields, "model"),
  lane: textOf(fields, "lane") as Lane,
  tools: namesIn(textOf(fields, "tools")),
  max_output_tokens: numberOf(fields, "tokens") ?? 0,
  max_cost_usd: dollarsOf(fields, "cost") || "0",
});

const readAction = (fields: FormData) => ({
  name: textOf(fields, "action"),
  target: textOf(fields, "target") || null,
  amount_usd: dollarsOf(fields, "amount") || "0",
});

/** Under the agent's own rulebook, or under a draft. */
export function DryRun({ keyHash, draft }: { keyHash: string; draft?: Policy }) {
  const { api } = useSession();
  const [kind, setKind] = useState<"call" | "action">("call");
  const [answer, setAnswer] = useState<{ asked: string; verdict: Verdict } | null>(null);
  // A verdict is shown only beside the question that it answers.
  const asked = JSON.stringify([kind, draft]);
  const verdict = answer?.asked === asked ? answer.verdict : null;

  async function run(fields: FormData) {
    setAnswer(null);
    const intent = kind === "call" ? { call: readCall(fields) } : { action: readAction(fields) };
    const { data } = await api("POST /api/v1/agents/{key_hash}/dry-run", {
      params: { key_hash: keyHash },
      body: { ...intent, policy: draft },
    });
    setAnswer({ asked, verdict: data });
  }
  return (
    <Section title="Dry run">
      <div class="card form" onInput={() => setAnswer(null)}>
        <p class="faint small">
          What {draft ? "this draft" : "the rulebook"} would say now. Nothing is counted.
        </p>
        <Choice
          label="Try"
          options={{ call: "A call", action: "An action" }}
          value={kind}
          onChange={setKind}
        />
        <Form key={kind} submit="Try it" onSubmit={run}>
          {kind === "call" ? <CallFields /> : <ActionFields />}
        </Form>
        <div class="agents-verdict" role="status">
          {verdict && (
            <div class={`note ${VERDICTS[verdict.decision][1]}`}>
              <strong>{VERDICTS[verdict.decision][0]}</strong>
              {verdict.reasons.map(({ message }) => (
                <p key={message}>{message}</p>
              ))}
            </div>
          )}
        </div>
      </div>
    </Section>
  );
}

function CallFields() {
  return (
    <>
      <Field label="Model">
        <input name="model" required placeholder="author/model" spellcheck={false} />
      </Field>
      <div class="fields agents-pair">
        <Field label="Worst case in USD">
          <input name="cost" {...DOLLARS} placeholder="0" />
        </Field>
        <Field label="Output tokens">
          <input name="tokens" type="number" min={0} placeholder="0" />
        </Field>
        <Field label="Lane">
          <select name="lane">
            <Options of={LANE_NAMES} chosen="public" />
          </select>
        </Field>
        <Field label="Tools">
          <input name="tools" placeholder="None" spellcheck={false} />
        </Field>
      </div>
    </>
  );
}

function ActionFields() {
  return (
    <>
      <Field label="Action">
        <input name="action" required placeholder="email.send" spellcheck={false} />
      </Field>
      <div class="fields agents-pair">
        <Field label="Target">
          <input name="target" placeholder="None" spellcheck={false} />
        </Field>
        <Field label="Amount in USD">
          <input name="amount" {...DOLLARS} placeholder="0" />
        </Field>
      </div>
    </>
  );
}
