import type { BodyOf } from "../../api/client.ts";
import { listOf, numberOf, Options } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { messageOf } from "../../ui/load.tsx";
import { CODE_INPUT, PreferenceFields, preferencesInWords, readPreferences } from "./preferences.tsx";

export type Config = BodyOf<"PUT /api/v1/presets/{name}">;
export type Kind = "route" | "preset";

const NUMBERS = { temperature: "Temperature", top_p: "Top p", max_tokens: "Output limit" } as const;
const EFFORTS = { "": "The model's own", low: "Low", medium: "Medium", high: "High" };
const JSON_FIELDS = { tools: "Tools", response_format: "Response format" } as const;

const shownJson = (value: unknown) => (value ? JSON.stringify(value, null, 2) : "");

function jsonOf(fields: FormData, name: keyof typeof JSON_FIELDS) {
  const text = textOf(fields, name);
  try {
    return text === "" ? undefined : JSON.parse(text);
  } catch (error) {
    throw new Error(`${JSON_FIELDS[name]}: this is not JSON. ${messageOf(error)}`);
  }
}

/** What the form has no field for, such as a seed, stays as it was. */
export function readConfig(kind: Kind, fields: FormData, before?: Config): Config {
  // A textarea gives every line break as \n, which is no edit of the user's.
  const system = String(fields.get("system") ?? "");
  const isSameSystem = system === before?.system?.replace(/\r\n?/g, "\n");
  return {
    ...before,
    description: textOf(fields, "description") || undefined,
    models: (listOf(fields, "models") ?? []) as Config["models"],
    provider: readPreferences(fields, before?.provider),
    ...Object.fromEntries(Object.keys(NUMBERS).map((name) => [name, numberOf(fields, name) ?? undefined])),
    reasoning_effort: (textOf(fields, "reasoning_effort") || undefined) as Config["reasoning_effort"],
    ...(kind === "preset" && {
      system: isSameSystem ? before?.system : system || undefined,
      tools: jsonOf(fields, "tools"),
      response_format: jsonOf(fields, "response_format"),
    }),
  };
}

export function ConfigFields({ kind, of }: { kind: Kind; of?: Config }) {
  return (
    <>
      {!of && (
        <Field label="Name" hint={`Calls give @${kind}/ and this name as their model.`}>
          <input name="name" required maxLength={64} {...CODE_INPUT} />
        </Field>
      )}
      <Field label="Models" hint="The model, then its fallbacks, with commas between them.">
        <input name="models" required defaultValue={of?.models.join(", ")} {...CODE_INPUT} />
      </Field>
      <Field label="Description">
        <input name="description" maxLength={280} placeholder="Optional" defaultValue={of?.description} />
      </Field>
      {kind === "preset" && (
        <Field label="System prompt" hint="Used unless the request has its own. It is sealed at rest.">
          <textarea name="system" rows={5} defaultValue={of?.system} />
        </Field>
      )}
      <div class="fields">
        {Object.entries(NUMBERS).map(([name, label]) => (
          <Field key={name} label={label}>
            <input
              name={name}
              type="number"
              min={0}
              step="any"
              defaultValue={of?.[name as keyof typeof NUMBERS]}
            />
          </Field>
        ))}
        <Field label="Reasoning effort">
          <select name="reasoning_effort">
            <Options of={EFFORTS} chosen={of?.reasoning_effort} />
          </select>
        </Field>
      </div>
      <PreferenceFields of={of?.provider} />
      {kind === "preset" &&
        Object.entries(JSON_FIELDS).map(([name, label]) => (
          <Field key={name} label={label} hint={`JSON, as ${name} is in OpenAI's chat.`}>
            <textarea
              name={name}
              class="shaping-code"
              rows={2}
              defaultValue={shownJson(of?.[name as keyof typeof JSON_FIELDS])}
              {...CODE_INPUT}
            />
          </Field>
        ))}
    </>
  );
}

export function defaultsInWords(config: Config): string {
  const { provider, system, tools, response_format, ...rest } = config;
  const sampling = Object.entries(rest).filter(([name]) => !["name", "description", "models"].includes(name));
  const phrases = [
    system && "a system prompt",
    tools && `tools: ${tools.map((tool) => tool.function.name).join(", ")}`,
    response_format && "JSON answers",
    ...sampling.map(([name, value]) => `${name} ${JSON.stringify(value)}`),
    preferencesInWords(provider),
  ];
  return phrases.filter(Boolean).join(" · ") || "None";
}
