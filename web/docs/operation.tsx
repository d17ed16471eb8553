import { allows, type Permission, SCOPES } from "../../core/keys/permissions.ts";
import { Badge, type Tone } from "../ui/bits.tsx";
import { CopyButton } from "../ui/code.tsx";
import { Fields } from "./fields.tsx";
import { Fold } from "./fold.tsx";
import type { Content, Entry, Schema } from "./openapi.ts";

const TONES: Record<string, Tone> = { GET: "info", POST: "good", DELETE: "bad" };
const PLACES = { path: "In the path", query: "In the query", header: "Headers" };

export function OperationFold({ entry, startsOpen }: { entry: Entry; startsOpen: boolean }) {
  const summary = (
    <>
      <Badge tone={TONES[entry.method] ?? "warn"}>{entry.method}</Badge>
      <code>{entry.path}</code>
      <span class="faint">{entry.summary}</span>
    </>
  );
  return (
    <Fold id={entry.operationId} class="docs-operation" summary={summary} startsOpen={startsOpen}>
      <Operation entry={entry} />
    </Fold>
  );
}

function Operation({ entry }: { entry: Entry }) {
  const [status, success] = Object.entries(entry.responses)[0] ?? [];
  return (
    <div class="stack">
      <p class="row">
        {accessOf(entry)}
        <CopyButton text={`${location.origin}/docs#${entry.operationId}`} label="Copy a link" />
      </p>
      <div class="columns">
        <div class="stack">
          {Object.entries(PLACES).map(([place, title]) => (
            <Part key={place} title={title} schema={parametersIn(place, entry)} />
          ))}
          <Bodies title="Body" content={entry.requestBody?.content} />
        </div>
        <div class="stack">
          <Bodies title={`Reply, ${status}`} content={success?.content} />
          <Part
            title="Reply headers"
            schema={success?.headers ? { properties: asText(success.headers) } : null}
          />
        </div>
      </div>
    </div>
  );
}

function asText(headers: Record<string, { description: string }>): Record<string, Schema> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, { description }]) => [name, { type: "string", description }]),
  );
}

function Bodies({ title, content = {} }: { title: string; content?: Content }) {
  return (
    <>
      {Object.entries(content).map(([type, { schema }]) => (
        <Part key={type} title={`${title}: ${type}`} schema={schema} />
      ))}
    </>
  );
}

function Part({ title, schema }: { title: string; schema: Schema | null }) {
  if (!schema) return null;
  return (
    <div>
      <h3 class="label">{title}</h3>
      <Fields of={schema} />
    </div>
  );
}

function parametersIn(place: string, { parameters }: Entry): Schema | null {
  const here = parameters.filter((parameter) => parameter.in === place);
  if (here.length === 0) return null;
  return {
    properties: Object.fromEntries(
      here.map(({ name, description, schema }) => [name, { description, ...schema }]),
    ),
    required: here.filter(({ required }) => required).map(({ name }) => name),
  };
}

/** By the names of the OpenAPI file's security schemes. */
const CREDENTIALS: Record<string, string> = {
  adminToken: "the admin token",
  metricsToken: "the metrics token",
  telegramSecret: "the secret that Telegram was given",
  slackSignature: "Slack's signature",
  blindTokens: "blind tokens",
  x402: "an x402 payment",
};

function keysThatMay(permission: Permission): string {
  const scopes = SCOPES.filter((scope) => allows({ scope, role: null, browser: null }, permission));
  return scopes.length === SCOPES.length ? "any API key" : `an API key of scope ${scopes.join(" or ")}`;
}

function accessOf({ security }: Entry): string {
  const ways = security
    .flatMap((way) => Object.entries(way))
    .map(([scheme, [permission]]) =>
      scheme === "apiKey" ? keysThatMay(permission as Permission) : (CREDENTIALS[scheme] ?? scheme),
    );
  return ways.length === 0 ? "Needs no key." : `Needs ${ways.join(", or ")}.`;
}
