import { useState } from "preact/hooks";
import { publicApi } from "../../api/client.ts";
import { Field } from "../../ui/form.tsx";
import { Failure, Loading, useLoad } from "../../ui/load.tsx";
import type { Policy } from "./rulebook/draft.ts";
import { RulebookProse } from "./rulebook/prose.tsx";

const BLANK = { id: "blank", name: "Blank", summary: "For rules that are all your own.", policy: {} };

/** The choice of a first rulebook. `policy` throws until there is one to choose. */
export function useStart() {
  const load = useLoad(async (signal) => (await publicApi("GET /api/v1/agents/templates", { signal })).data);
  const [id, setId] = useState<string | null>(null);
  const starts = load.value ? [...load.value, BLANK] : [];
  const chosen = starts.find((start) => start.id === id) ?? starts[0];

  function policy(): Policy {
    if (!chosen) throw new Error("The rulebooks to start from have not been read yet.");
    return chosen.policy;
  }
  const waiting = load.error ? <Failure error={load.error} retry={load.reload} /> : <Loading />;
  const fields = chosen ? (
    <>
      <Field label="Start from" hint={`${chosen.summary} You can change each rule afterwards.`}>
        <select value={chosen.id} onChange={(event) => setId(event.currentTarget.value)}>
          {starts.map((start) => (
            <option key={start.id} value={start.id}>
              {start.name}
            </option>
          ))}
        </select>
      </Field>
      <RulebookProse policy={chosen.policy} />
    </>
  ) : (
    waiting
  );
  return { policy, fields };
}
