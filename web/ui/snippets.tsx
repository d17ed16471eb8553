import { useState } from "preact/hooks";
import { Choice } from "./bits.tsx";
import { Code } from "./code.tsx";
import { type Call, LANGUAGES, type Language, snippetOf } from "./snippet-text.ts";

/** One chat call in each language. The key is always read from the environment. */
export function Snippets({ call }: { call: Call }) {
  const [language, setLanguage] = useState<Language>("curl");
  return (
    <div class="snippets">
      <Choice label="Language" options={LANGUAGES} value={language} onChange={setLanguage} />
      <Code label={LANGUAGES[language]} text={snippetOf(language, location.origin, call)} />
    </div>
  );
}
