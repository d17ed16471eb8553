import { count, exactUsd } from "../../../ui/format.ts";
import { draftOf, type Line, type Policy } from "./draft.ts";
import { type Slot, slotsOf, TOPICS } from "./sentences.ts";
import { namesIn } from "./slots.ts";
import "./rulebook.css";

const LIST = new Intl.ListFormat("en-GB");

/** A rulebook in the editor's sentences, to be read. */
export function RulebookProse({ policy }: { policy: Policy }) {
  const { lines } = draftOf(policy);
  if (lines.length === 0)
    return <p class="faint">It has no rules yet, so all that its key allows is allowed, and recorded.</p>;
  const topics = Map.groupBy(lines, (line) =>
    TOPICS.find(({ sentences }) => sentences.includes(line.sentence)),
  );
  return (
    <dl class="facts rulebook-prose">
      {[...topics].map(([topic, said]) => (
        <div key={topic?.title}>
          <dt>{topic?.title}</dt>
          <dd>
            {said.map((line, at) => (
              <Said key={at} line={line} />
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Said({ line: { sentence, texts } }: { line: Line }) {
  if (sentence.ifEmpty && texts[0] === "") return <p>{sentence.ifEmpty}</p>;
  const slots = slotsOf(sentence);
  return (
    <p>
      {sentence.parts.map((part) =>
        typeof part === "string" ? (
          part
        ) : (
          <strong key={part.path}>{inWords(part, texts[slots.indexOf(part)] ?? "")}</strong>
        ),
      )}
    </p>
  );
}

function inWords({ kind, options }: Slot, text: string): string {
  if (options) return LIST.format(namesIn(text).map((name) => options[name] ?? name));
  if (kind === "usd") return exactUsd(text);
  return kind === "number" ? count(Number(text)) : text;
}
