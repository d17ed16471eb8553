import { useSession } from "../../api/session.tsx";
import { Facts } from "../../ui/bits.tsx";
import { Field } from "../../ui/form.tsx";
import { KeyPart, pairsOf } from "./key-part.tsx";
import { CODE_INPUT, PreferenceFields, preferencesInWords, readPreferences } from "./preferences.tsx";

export function KeyRouting({ params }: { params: { hash: string } }) {
  const { api } = useSession();
  return (
    <KeyPart
      title="Aliases and preferences"
      without="Models go by their own names, and each request chooses its providers."
      read={(signal) => api("GET /api/v1/keys/{hash}/routing", { params, signal })}
      remove={() => api("DELETE /api/v1/keys/{hash}/routing", { params })}
      save={(fields, before) => {
        const aliases = pairsOf(fields, "aliases", "=", "Aliases");
        const body = { aliases, provider: readPreferences(fields, before?.provider) };
        return api("PUT /api/v1/keys/{hash}/routing", { params, body });
      }}
      show={({ aliases = {}, provider }) => (
        <Facts
          of={{
            Aliases:
              Object.keys(aliases).length > 0 &&
              Object.entries(aliases).map(([alias, model]) => (
                <p key={alias}>
                  <code>{alias}</code> is <code>{model}</code>
                </p>
              )),
            Providers: preferencesInWords(provider) || null,
          }}
        />
      )}
      fields={(of) => (
        <>
          <Field
            label="Aliases"
            hint="One on a line, such as fast = @route/cheap. Each is a model, a route or a preset."
          >
            <textarea
              name="aliases"
              class="shaping-code"
              rows={4}
              defaultValue={Object.entries(of?.aliases ?? {})
                .map((pair) => pair.join(" = "))
                .join("\n")}
              {...CODE_INPUT}
            />
          </Field>
          <PreferenceFields of={of?.provider} />
        </>
      )}
    />
  );
}
