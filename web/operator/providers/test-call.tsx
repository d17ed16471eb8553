import { useState } from "preact/hooks";
import { type Api, createApi } from "../../api/client.ts";
import { API_KEY } from "../../api/credentials.ts";
import { type Session, useSession } from "../../api/session.tsx";
import { Facts } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { duration, exactUsd } from "../../ui/format.ts";
import type { Offer, Provider } from "./provider.ts";

const PROMPT = "Say hello.";
/** Room for a little reasoning, and still a small hold. */
const MAX_TOKENS = 256;

/** So that a key is typed once for several tests. It goes with the sign-in. */
const lastKeys = new WeakMap<Session, string>();

/** Sends the smallest call that the offer can take, to that provider alone. */
async function send(api: Api, providerId: string, { id: model, operations, max_output_tokens }: Offer) {
  const routing = { model, provider: { only: [providerId], allow_fallbacks: false } };
  const takes = (operation: string) => operations?.some((known) => known === operation) ?? true;
  const max_tokens = Math.min(MAX_TOKENS, max_output_tokens || MAX_TOKENS);
  if (takes("chat")) {
    const body = { ...routing, max_tokens, messages: [{ role: "user" as const, content: PROMPT }] };
    return api.raw("POST /api/v1/chat/completions", { body });
  }
  if (takes("embedding")) return api.raw("POST /api/v1/embeddings", { body: { ...routing, input: PROMPT } });
  if (takes("rerank"))
    return api.raw("POST /api/v1/rerank", { body: { ...routing, query: PROMPT, documents: ["Hello."] } });
  return api.raw("POST /api/v1/completions", { body: { ...routing, max_tokens, prompt: PROMPT } });
}

async function test(key: string, providerId: string, offer: Offer): Promise<Record<string, string | null>> {
  const api = createApi(key);
  const started = performance.now();
  const reply = await send(api, providerId, offer);
  const { choices } = await reply.json();
  const took = performance.now() - started;
  const id = reply.headers.get("x-receipt-id") ?? "";
  const { data } = await api("GET /api/v1/generation", { query: { id } });
  return {
    Answer: choices?.[0]?.message?.content ?? choices?.[0]?.text ?? null,
    "Served by": data.provider_name,
    Time: duration(took),
    Tokens: `${data.tokens_prompt} in, ${data.tokens_completion} out`,
    Charged: exactUsd(data.total_cost),
    Call: id,
  };
}

export function TestCall({
  provider,
  offer,
  onClose,
}: {
  provider: Provider;
  offer: Offer;
  onClose(): void;
}) {
  const session = useSession();
  const [facts, setFacts] = useState<Record<string, string | null> | null>(null);
  async function submit(fields: FormData) {
    setFacts(null);
    const key = textOf(fields, "key");
    lastKeys.set(session, key);
    setFacts(await test(key, provider.id, offer));
  }
  return (
    <Dialog title={`Test ${offer.id}`} onClose={onClose}>
      {provider.in_shadow.includes(offer.id) && (
        <p class="note info">
          This offer is in shadow, so the key's account must be listed in the provider's settings.
        </p>
      )}
      <Form submit="Send a test call" onSubmit={submit}>
        <Field
          label="API key"
          hint="It is a real call, charged to this key. For tests, open an account of your own."
        >
          <input
            name="key"
            type="password"
            required
            autocomplete="off"
            defaultValue={lastKeys.get(session) ?? API_KEY.read() ?? ""}
          />
        </Field>
      </Form>
      <div role="status">{facts && <Facts of={facts} />}</div>
    </Dialog>
  );
}
