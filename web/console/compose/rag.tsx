import { filesOf } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { count, plural } from "../../ui/format.ts";
import { ModelField, Quote } from "./parts.tsx";
import { dataIn, type Tool } from "./tool.ts";

const RANKED = { none: "", words: ", ranked by their words", embeddings: ", ranked by meaning" };

async function documentOf(file: File) {
  try {
    return {
      id: file.name,
      text: new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer()),
    };
  } catch {
    throw new Error(`${file.name} is not text in UTF-8. Save it as that, or paste its text.`);
  }
}

export const rag: Tool = {
  title: "Documents",
  does: "Answers a question from your documents, and cites the passages. Nothing of them is kept.",
  Fields: () => (
    <>
      <Field label="Document">
        <textarea name="pasted" rows={5} />
      </Field>
      <Field label="More documents" hint="Text files, up to 2 MB in all.">
        <input name="files" type="file" multiple />
      </Field>
      <Field label="Question">
        <input name="question" required />
      </Field>
      <div class="fields">
        <ModelField label="Model" name="model" />
        <ModelField
          label="Embedding model"
          name="embedder"
          hint="Without one, words rank the passages."
          isOptional
        />
      </div>
    </>
  ),

  async run(api, fields, { max_tokens, ...extras }) {
    const files = filesOf(fields, "files");
    const pasted = textOf(fields, "pasted");
    const documents = [
      ...(pasted ? [{ id: "Document", text: pasted }] : []),
      ...(await Promise.all(files.map(documentOf))),
    ];
    if (documents.length === 0) throw new Error("Paste a document, or choose a file.");
    const [question, model] = [textOf(fields, "question"), textOf(fields, "model")];
    const embedding_model = textOf(fields, "embedder") || undefined;
    const body = { documents, question, model, embedding_model, max_tokens };
    const data = dataIn(await api("POST /api/v1/rag", { body, ...extras }));
    const view = (
      <>
        <Quote title="Answer" finish={data.finish_reason}>
          {data.answer}
        </Quote>
        <p class="faint small">
          The model was given {count(data.passages_given)} of {plural(data.passages_in_all, "passage")}
          {RANKED[data.ranking]}. {data.citations.length === 0 && "It cited none. "}
          {data.invented_citations > 0 &&
            `Taken out: ${plural(data.invented_citations, "citation")} of no passage.`}
        </p>
        {data.citations.map(({ id, document_id, text }) => (
          <Quote key={id} title={`[${id}] ${document_id}`}>
            {text}
          </Quote>
        ))}
      </>
    );
    return { view, legs: data.legs };
  },
};
