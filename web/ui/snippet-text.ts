export const LANGUAGES = { curl: "curl", javascript: "JavaScript", python: "Python" };
export type Language = keyof typeof LANGUAGES;

/** The body of a chat completion. Fields that OpenAI's SDKs do not know, such as `provider`, may be among them. */
export interface Call {
  model: string;
  messages: unknown[];
  [field: string]: unknown;
}

export function snippetOf(language: Language, origin: string, call: Call): string {
  return { curl, javascript, python }[language](`${origin}/v1`, call);
}

/** JSON with a line for each field and each message. */
function laidOut(call: Call): string {
  const value = (name: string, value: unknown) =>
    name === "messages" && call.messages.length > 1
      ? `[\n${call.messages.map((message) => `    ${JSON.stringify(message)}`).join(",\n")}\n  ]`
      : JSON.stringify(value);
  const fields = Object.entries(call).filter(([, value]) => value !== undefined);
  return `{\n${fields.map(([name, given]) => `  ${JSON.stringify(name)}: ${value(name, given)}`).join(",\n")}\n}`;
}

function curl(base: string, call: Call): string {
  return `curl ${base}/chat/completions \\
  -H "Authorization: Bearer $WAYBILL_API_KEY" \\
  -H "Content-Type: application/json" \\
  -d '${laidOut(call).replaceAll("'", "'\\''")}'`;
}

function javascript(base: string, call: Call): string {
  return `import OpenAI from "openai";

const client = new OpenAI({
  baseURL: "${base}",
  apiKey: process.env.WAYBILL_API_KEY,
});
const reply = await client.chat.completions.create(${laidOut(call)});
console.log(reply.choices[0].message.content);`;
}

function python(base: string, { model, messages, ...rest }: Call): string {
  const extra = pythonValue(rest);
  return `import os
from openai import OpenAI

client = OpenAI(
    base_url="${base}",
    api_key=os.environ["WAYBILL_API_KEY"],
)
reply = client.chat.completions.create(
    model=${pythonValue(model)},
    messages=[
${messages.map((message) => `        ${pythonValue(message)},`).join("\n")}
    ],${extra === "{}" ? "" : `\n    extra_body=${extra},`}
)
print(reply.choices[0].message.content)`;
}

const PYTHON_WORDS: Record<string, string> = {
  true: "True",
  false: "False",
  null: "None",
  ":": ": ",
  ",": ", ",
};

/** JSON is Python but for three words. Strings are matched first, so that the words in them stay. */
function pythonValue(value: unknown): string {
  return JSON.stringify(value).replace(
    /"[^"\\]*(?:\\.[^"\\]*)*"|true|false|null|[:,]/g,
    (token) => PYTHON_WORDS[token] ?? token,
  );
}
