import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { Field } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { allKeys, type Key } from "../keys/key.ts";
import { KeyGuardrails } from "./key-guardrails.tsx";
import { KeyRouting } from "./key-routing.tsx";
import { KeyTracing } from "./key-tracing.tsx";
import "./shaping.css";

export function KeySettings() {
  const { api } = useSession();
  const load = useLoad((signal) => allKeys(api, signal));
  return (
    <>
      <Heading
        title="Key settings"
        lead="One key's aliases, guardrails and traces. A change holds from its next call, and outlasts a rotation."
      />
      <Loaded from={load}>{(keys) => <OfOneKey keys={keys} />}</Loaded>
    </>
  );
}

function OfOneKey({ keys }: { keys: Key[] }) {
  const { path, query } = usePlace();
  const asked = query.get("key");
  const chosen = keys.find(({ hash }) => hash === asked);
  const choose = (key: string) => go(hrefOf(path.slice(0, 1), { key }), { replace: true });
  return (
    <>
      <div class="shaping-picker">
        <Field label="Key">
          <select value={chosen?.hash ?? ""} onChange={(event) => choose(event.currentTarget.value)}>
            <option value="">Choose one</option>
            {keys.map(({ hash, name, label }) => (
              <option key={hash} value={hash}>
                {name} ({label})
              </option>
            ))}
          </select>
        </Field>
      </div>
      {chosen ? (
        // A key of its own, so that nothing of one key's is left on show under another.
        <Parts key={chosen.hash} params={{ hash: chosen.hash }} />
      ) : (
        <Empty title={asked ? "There is no such key" : "No key is chosen"}>Choose one above.</Empty>
      )}
    </>
  );
}

function Parts({ params }: { params: { hash: string } }) {
  return (
    <>
      <KeyRouting params={params} />
      <KeyGuardrails params={params} />
      <KeyTracing params={params} />
    </>
  );
}
