import { useState } from "preact/hooks";
import type { BodyOf, DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Facts } from "../../ui/bits.tsx";
import { Check, Options, OTHERS_SECRET } from "../../ui/fields.tsx";
import { ActionButton, Field, textOf } from "../../ui/form.tsx";
import { KeyPart, pairsOf } from "./key-part.tsx";
import { CODE_INPUT } from "./preferences.tsx";

type Shown = NonNullable<DataOf<"GET /api/v1/keys/{hash}/tracing">>;

const TYPES = { otlp: "An OpenTelemetry collector", langfuse: "Langfuse" };

function readTracing(fields: FormData): BodyOf<"PUT /api/v1/keys/{hash}/tracing"> {
  const common = { endpoint: textOf(fields, "endpoint"), include_content: fields.has("include_content") };
  if (textOf(fields, "type") === "otlp")
    return { type: "otlp", ...common, headers: pairsOf(fields, "headers", ":", "Headers") };
  const [public_key, secret_key] = [textOf(fields, "public_key"), textOf(fields, "secret_key")];
  return { type: "langfuse", ...common, public_key, secret_key };
}

function TracingFields({ of }: { of: Shown | null }) {
  const [type, setType] = useState(of ? "kept" : "otlp");
  return (
    <>
      <Field label="Send to" hint="The address and the credentials are sealed, and never shown again.">
        <select name="type" onChange={(event) => setType(event.currentTarget.value)}>
          <Options of={{ ...(of && { kept: `As now, ${of.host}` }), ...TYPES }} chosen={type} />
        </select>
      </Field>
      {type === "otlp" && (
        <>
          <Field label="Endpoint" hint="For OTLP over HTTP. /v1/traces is added.">
            <input name="endpoint" type="url" required {...CODE_INPUT} />
          </Field>
          <Field label="Headers" hint="One on a line, such as Authorization: Bearer …">
            <textarea name="headers" class="shaping-code" rows={2} {...CODE_INPUT} />
          </Field>
        </>
      )}
      {type === "langfuse" && (
        <>
          <Field label="Langfuse address">
            <input
              name="endpoint"
              type="url"
              required
              defaultValue="https://cloud.langfuse.com"
              {...CODE_INPUT}
            />
          </Field>
          <Field label="Public key">
            <input name="public_key" required {...CODE_INPUT} />
          </Field>
          <Field label="Secret key">
            <input name="secret_key" required {...OTHERS_SECRET} />
          </Field>
        </>
      )}
      <Check name="include_content" isOn={of?.include_content ?? false}>
        Send prompts and answers too
      </Check>
    </>
  );
}

function Trial({ params }: { params: { hash: string } }) {
  const { api } = useSession();
  const [outcome, setOutcome] = useState("");
  async function send() {
    setOutcome("");
    const { delivered, status } = (await api("POST /api/v1/keys/{hash}/tracing/test", { params })).data;
    if (delivered) setOutcome("The collector took it.");
    else
      setOutcome(
        status === null
          ? "The collector did not answer."
          : `The collector refused it, with status ${status}.`,
      );
  }
  return (
    <div class="row">
      <ActionButton onClick={send}>Send a test span</ActionButton>
      <span role="status">{outcome}</span>
    </div>
  );
}

export function KeyTracing({ params }: { params: { hash: string } }) {
  const { api, may } = useSession();
  const save = (fields: FormData) =>
    textOf(fields, "type") === "kept"
      ? api("PATCH /api/v1/keys/{hash}/tracing", {
          params,
          body: { include_content: fields.has("include_content") },
        })
      : api("PUT /api/v1/keys/{hash}/tracing", { params, body: readTracing(fields) });
  return (
    <KeyPart
      title="Tracing"
      without="No span goes to a collector of yours."
      read={(signal) => api("GET /api/v1/keys/{hash}/tracing", { params, signal })}
      remove={() => api("DELETE /api/v1/keys/{hash}/tracing", { params })}
      save={save}
      show={({ type, host, header_names, include_content }) => (
        <>
          <Facts
            of={{
              "Sent to": `${TYPES[type]}, at ${host}`,
              Headers: header_names.join(", ") || null,
              "Prompts and answers": include_content ? "Sent" : "Not sent",
              "Private lanes": "Never traced",
            }}
          />
          {may("manage_keys") && <Trial params={params} />}
        </>
      )}
      fields={(of) => <TracingFields of={of} />}
    />
  );
}
