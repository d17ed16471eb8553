import type { BodyOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Facts } from "../../ui/bits.tsx";
import { Check, numberOf, Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { plural } from "../../ui/format.ts";
import { KeyPart, linesOf } from "./key-part.tsx";

type Guardrails = BodyOf<"PUT /api/v1/keys/{hash}/guardrails">;
type Actions = NonNullable<Guardrails["input"]>;
type Kind = NonNullable<Guardrails["except"]>[number];

const DIRECTIONS = [
  ["input", "In requests"],
  ["output", "In answers"],
] as const;
const CLASSES = [
  ["personal_data", "Personal data"],
  ["secrets", "Secrets"],
  ["denied_phrases", "Phrases"],
] as const;
const ACTIONS = { allow: "Allow", redact: "Redact", block: "Block" };
const DONE = { allow: "allowed", redact: "redacted", block: "blocked" };
const KINDS: Record<Kind, string> = {
  email: "Email addresses",
  phone: "Phone numbers",
  card: "Card numbers",
  iban: "IBANs",
  ssn: "US social security numbers",
  ip_address: "Public IP addresses",
  token: "Tokens and keys, by their shape",
  named_secret: "Values after a name such as password",
};

function readGuardrails(fields: FormData): Guardrails {
  const actions = (direction: string) =>
    Object.fromEntries(CLASSES.map(([name]) => [name, textOf(fields, `${direction}.${name}`)]));
  const sought = fields.getAll("kinds");
  return {
    input: actions("input"),
    output: actions("output"),
    denied_phrases: linesOf(fields, "denied_phrases"),
    except: Object.keys(KINDS).filter((kind) => !sought.includes(kind)) as Guardrails["except"],
    max_input_chars: numberOf(fields, "max_input_chars"),
  };
}

function GuardrailFields({ of }: { of: Guardrails }) {
  const except: Kind[] = of.except ?? [];
  return (
    <>
      {DIRECTIONS.map(([direction, legend]) => (
        <fieldset key={direction} class="shaping-group">
          <legend>{legend}</legend>
          <div class="fields">
            {CLASSES.map(([name, label]) => (
              <Field key={name} label={label}>
                <select name={`${direction}.${name}`}>
                  <Options
                    of={ACTIONS}
                    chosen={of[direction]?.[name] ?? (name === "denied_phrases" ? "block" : "allow")}
                  />
                </select>
              </Field>
            ))}
          </div>
        </fieldset>
      ))}
      <fieldset class="shaping-checks">
        <legend>What to look for</legend>
        {Object.entries(KINDS).map(([kind, label]) => (
          <Check key={kind} name="kinds" value={kind} isOn={!except.includes(kind as Kind)}>
            {label}
          </Check>
        ))}
      </fieldset>
      <Field label="Denied phrases" hint="One on a line, up to 50. Letter case does not matter.">
        <textarea name="denied_phrases" rows={3} defaultValue={of.denied_phrases?.join("\n")} />
      </Field>
      <Field label="Longest request" hint="In characters of text, over all its turns.">
        <input
          name="max_input_chars"
          type="number"
          min={1}
          placeholder="No limit"
          defaultValue={of.max_input_chars ?? ""}
        />
      </Field>
    </>
  );
}

function GuardrailFacts({ of }: { of: Guardrails }) {
  const phrases: string[] = of.denied_phrases ?? [];
  const except: Kind[] = of.except ?? [];
  const inWords = (actions: Actions = {}) =>
    CLASSES.filter(([name]) => name !== "denied_phrases" || phrases.length > 0)
      .map(([name, label]) => `${label} ${DONE[actions[name] ?? "allow"]}`)
      .join(" · ");
  return (
    <Facts
      of={{
        ...Object.fromEntries(DIRECTIONS.map(([direction, title]) => [title, inWords(of[direction])])),
        "Not looked for": except.map((kind) => KINDS[kind]).join(" · ") || null,
        "Denied phrases": phrases.join(" · ") || null,
        "Longest request": of.max_input_chars && plural(of.max_input_chars, "character"),
      }}
    />
  );
}

export function KeyGuardrails({ params }: { params: { hash: string } }) {
  const { api } = useSession();
  return (
    <KeyPart
      title="Guardrails"
      without="Requests and answers pass as they are."
      read={(signal) => api("GET /api/v1/keys/{hash}/guardrails", { params, signal })}
      remove={() => api("DELETE /api/v1/keys/{hash}/guardrails", { params })}
      save={(fields) => api("PUT /api/v1/keys/{hash}/guardrails", { params, body: readGuardrails(fields) })}
      show={(of) => <GuardrailFacts of={of} />}
      fields={(of) => <GuardrailFields of={of ?? {}} />}
    />
  );
}
