import { useEffect, useRef, useState } from "preact/hooks";
import { parseObject } from "../../../core/json/types.ts";
import { MAX_BATCH_BYTES } from "../../../core/limits.ts";
import type { BodyOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Code } from "../../ui/code.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Options } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import { KINDS } from "./batch.tsx";
import { firstLines } from "./lines.ts";

type Endpoint = keyof typeof KINDS;

const MAX_MB = MAX_BATCH_BYTES / 1024 / 1024;
const EXAMPLE =
  '{"custom_id": "a", "body": {"model": "author/model", "messages": [{"role": "user", "content": "Hi"}]}}';

/** Whatever is wrong with the line, the gateway will say. */
async function endpointIn(file: File): Promise<Endpoint> {
  const [line = ""] = await firstLines(file.stream(), 1);
  return parseObject(line)?.url === "/v1/embeddings" ? "/v1/embeddings" : "/v1/chat/completions";
}

export function StartBatch({ onClose }: { onClose(): void }) {
  const { api } = useSession();
  const [leaving] = useState(() => new AbortController());
  useEffect(() => () => leaving.abort(), []);
  // With one upload and one Idempotency-Key for a file, a second try after a lost answer cannot run it twice.
  const uploaded = useRef<{ file: File; id: string }>(null);

  async function upload(file: File): Promise<string> {
    if (uploaded.current?.file === file) return uploaded.current.id;
    if (file.size > MAX_BATCH_BYTES) throw new Error(`${file.name} is over ${MAX_MB} MB. Split it.`);
    const form = new FormData();
    form.set("purpose", "batch");
    form.set("file", file);
    // The route's type describes the form's fields.
    const body = form as unknown as BodyOf<"POST /v1/files">;
    const { id } = await api("POST /v1/files", { body, signal: leaving.signal });
    uploaded.current = { file, id };
    return id;
  }

  async function start(fields: FormData) {
    const file = fields.get("file") as File;
    const input_file_id = await upload(file);
    const endpoint = (textOf(fields, "endpoint") as Endpoint | "") || (await endpointIn(file));
    const { id } = await api("POST /v1/batches", {
      body: { input_file_id, endpoint, metadata: { description: file.name } },
      headers: { "idempotency-key": input_file_id },
    });
    go(hrefOf(["batches", id]));
  }

  return (
    <Dialog title="New batch" onClose={onClose}>
      <Form submit="Start batch" onSubmit={start} onCancel={onClose}>
        <Field
          label="JSONL file"
          hint={`One request a line, up to 50,000 lines and ${MAX_MB} MB. If any line is bad, nothing runs.`}
        >
          <input name="file" type="file" required />
        </Field>
        <Field label="Kind of request">
          <select name="endpoint">
            <Options of={{ "": "As the first line's url says, or else chat", ...KINDS }} />
          </select>
        </Field>
        <Code label="A line" text={EXAMPLE} wraps />
        <p class="faint small">The key that you are signed in with pays, and only it can read the results.</p>
      </Form>
    </Dialog>
  );
}
