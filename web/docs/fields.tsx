import { Fold } from "./fold.tsx";
import { notesOf, type Schema, shapesOf, typeOf } from "./openapi.ts";

/** The fields of a value, with what lies inside each folded. */
export function Fields({ of }: { of: Schema }) {
  const shapes = shapesOf(of);
  if (shapes.length === 0) return <p class="docs-type">{typeOf(of)}</p>;
  return (
    <>
      {shapes.map(({ properties = {}, required = [] }, index) => (
        <div key={index}>
          {shapes.length > 1 && <p class="label">{index === 0 ? "Either" : "Or"}</p>}
          <ul class="docs-fields">
            {Object.entries(properties).map(([name, schema]) => (
              <FieldRow key={name} name={name} schema={schema} isRequired={required.includes(name)} />
            ))}
          </ul>
        </div>
      ))}
    </>
  );
}

function FieldRow({ name, schema, isRequired }: { name: string; schema: Schema; isRequired: boolean }) {
  const notes = notesOf(schema);
  return (
    <li>
      <p>
        <code>{name}</code> <span class="docs-type">{typeOf(schema)}</span>{" "}
        {isRequired && <span class="docs-required">required</span>}
      </p>
      {notes && <Prose text={notes} />}
      {shapesOf(schema).length > 0 && (
        <Fold summary={`Fields of ${name}`} startsOpen={name === "data" || name === "error"}>
          <Fields of={schema} />
        </Fold>
      )}
    </li>
  );
}

/** Descriptions mark code with backticks, and use no other Markdown. */
function Prose({ text }: { text: string }) {
  return (
    <p class="faint">
      {text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </p>
  );
}
