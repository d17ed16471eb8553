import { useEffect, useState } from "preact/hooks";
import { publicApi } from "../api/client.ts";
import { Empty, Facts } from "../ui/bits.tsx";
import { Field } from "../ui/form.tsx";
import { Loaded, useLoad } from "../ui/load.tsx";
import { Heading, mount, Page } from "../ui/page.tsx";
import { finderOf } from "../ui/search.ts";
import { Fields } from "./fields.tsx";
import { Fold } from "./fold.tsx";
import { entriesOf, type OpenApi } from "./openapi.ts";
import { OperationFold } from "./operation.tsx";
import "./docs.css";

const LINKED = location.hash.slice(1);
const anchorOf = (area: string) => area.toLowerCase().replaceAll(" ", "-");

function Docs() {
  const file = useLoad(
    async (signal): Promise<OpenApi> => (await publicApi.raw("GET /openapi.json", { signal })).json(),
  );
  return (
    <Page>
      <Heading title="API reference" lead="Made from the schemas that this gateway checks requests against.">
        <a class="button" href="/openapi.json">
          OpenAPI file
        </a>
      </Heading>
      <Loaded from={file}>{(file) => <Reference file={file} />}</Loaded>
    </Page>
  );
}

function Reference({ file }: { file: OpenApi }) {
  const [typed, setTyped] = useState("");
  const find = finderOf(typed);
  const found = entriesOf(file).filter(
    ({ method, path, summary, tags }) => find(`${method} ${path} ${summary} ${tags}`) >= 0,
  );
  const isOperators = (area: string) => Number(area === "Operator");
  const areas = [...Map.groupBy(found, ({ tags }) => tags[0] ?? "")].sort(
    ([one], [other]) => isOperators(one) - isOperators(other),
  );
  useEffect(() => document.getElementById(LINKED)?.scrollIntoView(), []);

  return (
    <div class="docs">
      <nav aria-label="Areas">
        <Field label="Find a route">
          <input
            type="search"
            placeholder="keys, receipt"
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </Field>
        {areas.map(([area]) => (
          <a key={area} href={`#${anchorOf(area)}`}>
            {area}
          </a>
        ))}
      </nav>
      <div class="stack">
        {!typed && <Basics file={file} />}
        {found.length === 0 && <Empty title="No route matches">Try a part of its path.</Empty>}
        {areas.map(([area, entries]) => (
          <section key={area} id={anchorOf(area)} class="section">
            <h2>{area}</h2>
            <div class="docs-list">
              {entries.map((entry) => (
                <OperationFold
                  key={entry.operationId}
                  entry={entry}
                  startsOpen={entry.operationId === LINKED}
                />
              ))}
            </div>
          </section>
        ))}
      </div>
    </div>
  );
}

function Basics({ file }: { file: OpenApi }) {
  const errors = (
    <>
      Branch on <code>error.type</code>. The message names the cause, the remedy and any charge.
      <Fold summary="The shape of an error">
        <Fields of={file.components.schemas.Error} />
      </Fold>
    </>
  );
  return (
    <section class="card section">
      <h2>For every route</h2>
      <Facts
        of={{
          Address: <code>{location.origin}</code>,
          Key: <code>Authorization: Bearer sk-wb-…</code>,
          Dialects:
            "OpenAI's and Anthropic's under /v1, OpenRouter's and Waybill's own under /api/v1, Ollama's under /api.",
          Lists: "Pass a page's next_cursor as cursor, until it is null.",
          Errors: errors,
          Version: file.info.version,
        }}
      />
    </section>
  );
}

mount(<Docs />);
