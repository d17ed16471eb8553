import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Choice, Section } from "../../ui/bits.tsx";
import { DOLLARS, dollarsOf, numberOf, Suggestions } from "../../ui/fields.tsx";
import { Field, Form } from "../../ui/form.tsx";
import { useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { council } from "./council.tsx";
import { dual } from "./dual.tsx";
import { jsonCheck } from "./json-check.tsx";
import { answerOf, Legs } from "./legs.tsx";
import { MODEL_LIST, Quote } from "./parts.tsx";
import { rag } from "./rag.tsx";
import type { Leg, Tool } from "./tool.ts";
import "./compose.css";

const TOOLS: Record<string, Tool> = { rag, council, dual, json: jsonCheck };
const TITLES = Object.fromEntries(Object.entries(TOOLS).map(([name, { title }]) => [name, title]));

export function Compose() {
  const { api } = useSession();
  const asked = usePlace().query.get("tool") ?? "";
  const name = Object.hasOwn(TOOLS, asked) ? asked : "rag";
  const tool = TOOLS[name] ?? rag;
  const models = useLoad((signal) => api("GET /api/v1/models", { signal })).value?.data ?? [];
  const show = (tool: string) => go(hrefOf(["workbench"], { tool }), { replace: true });
  return (
    <>
      <Heading title="Workbench" lead={`${tool.does} This key pays for each leg.`}>
        <Choice label="Tool" options={TITLES} value={name} onChange={show} />
      </Heading>
      <Trial key={name} tool={tool} />
      <Suggestions id={MODEL_LIST} among={models.map(({ id }) => id)} />
    </>
  );
}

function Trial({ tool }: { tool: Tool }) {
  const { api } = useSession();
  const [outcome, setOutcome] = useState<Awaited<ReturnType<Tool["run"]>> | null>(null);
  // Leaving the screen stops the legs.
  const leave = useRef(new AbortController()).current;
  useEffect(() => () => leave.abort(), []);

  async function run(fields: FormData) {
    setOutcome(null);
    const ceiling = dollarsOf(fields, "max_cost");
    const headers: Record<string, string> = ceiling ? { "x-waybill-max-cost": ceiling } : {};
    const common = { max_tokens: numberOf(fields, "max_tokens") ?? undefined, headers, signal: leave.signal };
    try {
      setOutcome(await tool.run(api, fields, common));
    } catch (error) {
      const legs = error instanceof ApiError ? (error.metadata.legs as Leg[] | undefined) : undefined;
      if (legs?.some(({ id }) => id)) setOutcome({ view: paidAnswers(legs), legs });
      throw error;
    }
  }

  return (
    <>
      <div class="card">
        <Form submit="Run" onSubmit={run}>
          <tool.Fields />
          <div class="fields">
            <Field label="Output limit" hint="Tokens, for each leg.">
              <input name="max_tokens" type="number" min={1} defaultValue="1000" />
            </Field>
            <Field label="Most to spend" hint="Dollars, for all legs together.">
              <input name="max_cost" {...DOLLARS} placeholder="No ceiling" />
            </Field>
          </div>
        </Form>
      </div>
      <div class="stack" aria-live="polite">
        {outcome?.view && (
          <Section title="Result">
            <div class="stack">{outcome.view}</div>
          </Section>
        )}
        {outcome && <Legs legs={outcome.legs} />}
      </div>
    </>
  );
}

/** What the legs before a failure said. */
function paidAnswers(legs: Leg[]) {
  const answered = legs.filter((leg) => answerOf(leg) !== "");
  if (answered.length === 0) return null;
  return answered.map((leg) => (
    <Quote key={leg.id} title={`${leg.role}: ${leg.model}`}>
      {answerOf(leg)}
    </Quote>
  ));
}
