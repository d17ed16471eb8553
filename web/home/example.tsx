import { useState } from "preact/hooks";
import { createApi, publicApi } from "../api/client.ts";
import { API_KEY } from "../api/credentials.ts";
import { byPrice, canChat, type Model } from "../models/filter.ts";
import { Badge, Empty } from "../ui/bits.tsx";
import { Field, Form, textOf } from "../ui/form.tsx";
import { exactUsd } from "../ui/format.ts";
import { type Load, Loaded } from "../ui/load.tsx";
import { useRestored } from "../ui/restored.ts";
import { Snippets } from "../ui/snippets.tsx";

function callTo(model: string) {
  return { model, messages: [{ role: "user" as const, content: "Say hello." }] };
}
type Call = ReturnType<typeof callTo>;

export function Example({ models }: { models: Load<Model[]> }) {
  return (
    <section class="section home-part">
      <h2>Change the base URL, and keep your SDK</h2>
      <Loaded from={models}>
        {(list) => {
          const [cheapest] = list.filter(canChat).sort(byPrice);
          if (!cheapest) return <NoModels />;
          const call = callTo(cheapest.id);
          return (
            <div class="home-example">
              <Snippets call={call} />
              <Trial call={call} />
            </div>
          );
        }}
      </Loaded>
    </section>
  );
}

function NoModels() {
  const action = (
    <a class="button" href="/operator#/providers">
      Add a provider
    </a>
  );
  return (
    <Empty title="No chat model is served yet" action={action}>
      An example appears here once this gateway's operator has added one.
    </Empty>
  );
}

async function run(key: string, call: Call) {
  const reply = await createApi(key).raw("POST /v1/chat/completions", { body: call });
  const response = await reply.text();
  const [{ verifyReceipt }, keys] = await Promise.all([
    import("../../core/proofs/receipt.ts"),
    publicApi("GET /.well-known/jwks.json"),
  ]);
  const [receipt, salt] = [reply.headers.get("x-receipt") ?? "", reply.headers.get("x-receipt-salt") ?? ""];
  const claims = await verifyReceipt(receipt, { keys, salt, request: JSON.stringify(call), response });
  const answer: string | null = JSON.parse(response).choices[0].message.content;
  return { answer, receipt, claims };
}

function Trial({ call }: { call: Call }) {
  const [result, setResult] = useState<Awaited<ReturnType<typeof run>> | null>(null);
  // A new field for each visit, so that it holds no key from an earlier one.
  const [visit, setVisit] = useState(0);
  useRestored(() => setVisit(visit + 1));
  async function submit(fields: FormData) {
    setResult(null);
    setResult(await run(textOf(fields, "key"), call));
  }
  return (
    <div class="card stack">
      <Form submit="Run the example" onSubmit={submit}>
        <Field
          key={visit}
          label="API key"
          hint="This is a real call, charged to that key. This page does not store it."
        >
          <input name="key" type="password" required autocomplete="off" defaultValue={API_KEY.read() ?? ""} />
        </Field>
      </Form>
      {result && (
        <div class="home-answer" role="status">
          <blockquote>{result.answer}</blockquote>
          <p class="row small">
            <Badge tone="good">Receipt verified</Badge>
            {exactUsd(BigInt(result.claims.cost_pico))}
            <a href={`/verify#receipt=${result.receipt}`}>See each step</a>
          </p>
        </div>
      )}
    </div>
  );
}
