import { WaybillError } from "../core/errors.ts";
import { type FieldFor, field, type LogEvent } from "../core/inventory/declarations.ts";
import { redactIdentifier } from "../core/redaction/text.ts";
import { databaseFault } from "../db/client.ts";

const ERROR = {
  error: field("code", "The kind of error.", {
    review:
      "A class name, one of our error types, or a database's five-character code. The error's message is never read.",
  }),
  where: field("code", "The lines and columns of the bundle that it came through."),
};
const account = field("identifier", "The account's id.");
const provider = field("identifier", "The provider's id.");
const code = field("code", "How it failed, from a fixed list.");
const rule = field("code", "The retention rule.");

function event<Fields extends LogEvent["fields"]>(
  grain: LogEvent["grain"],
  holds: string,
  fields: Fields & { [Name in keyof Fields & string]: FieldFor<Name> },
) {
  return { grain, holds, fields: fields as Fields };
}

/** Every line that we can log, with the only fields that it may have. The public inventory lists these. */
export const LOG_EVENTS = {
  request_failed: event("per_call", "A request met an error that is not the caller's.", {
    route: field("code", "The route as it is declared, never the path that was asked for."),
    ...ERROR,
  }),
  background_failed: event("per_call", "Work that outlives a reply failed.", {
    task: field("code", "Which work."),
    ...ERROR,
  }),
  attempt_failed: event("per_call", "A provider failed an attempt.", {
    provider,
    model: field("identifier", "The catalogue's id for the model."),
    code,
    status: field("code", "The provider's HTTP status."),
    byok: field("identifier", "Our id for the customer's own key, if the attempt was made with one."),
  }),
  settle_failed: event("per_call", "A served call's charge could not be confirmed.", {
    account,
    generation: field("identifier", "The call's id."),
    ...ERROR,
  }),
  account_failed: event("per_call", "An Account object could not be reached, or could not answer.", {
    account,
    ...ERROR,
  }),
  object_failed: event(
    "per_call",
    "An object other than an Account, or Redis, could not be reached or could not answer.",
    {
      object: field("code", "Which kind."),
      ...ERROR,
    },
  ),
  account_rebuilt: event("unrelated", "An Account object was rebuilt from Postgres.", {
    account,
    seq: field("count", "The number of the last change that it has."),
  }),
  shipping_failed: event("summed", "An account could not ship its journal to Postgres.", {
    account,
    backlog: field("count", "How many changes are waiting."),
    ...ERROR,
  }),
  requests_shed: event("summed", "An isolate refused requests for lack of memory.", {
    requests: field("count", "How many since its last such line."),
  }),
  spans_dropped: event("summed", "A collector did not take some spans, or there was no room for them.", {
    collector: field("code", "Whether it is the operator's or a customer's."),
    status: field("code", "Its HTTP status."),
    spans: field("count", "How many."),
  }),
  telegram_failed: event("per_call", "Telegram's Bot API did not take a request.", {
    method: field("code", "The Bot API's method."),
    status: field("code", "Its HTTP status, if it answered."),
  }),
  slack_failed: event("per_call", "Slack's Web API did not take a request.", {
    method: field("code", "The Web API's method."),
    code: field("code", "Slack's own code for the error, or the HTTP status."),
  }),
  courier_heard: event("per_call", "A chat platform sent the courier a message.", {
    connection: field("identifier", "The connection's id."),
    channel: field("identifier", "The platform's id for the channel."),
    outcome: field("code", "What became of it, from a fixed list."),
  }),
  chain_failed: event("per_call", "The chain's node, or a facilitator, did not answer a request.", {
    method: field("code", "The JSON-RPC method, or the word facilitator."),
    code: field(
      "code",
      "The HTTP status or JSON-RPC code, if there was one, and never the URL or the message.",
    ),
  }),
  transfer_orphaned: event("unrelated", "A reorganisation took a transfer off the chain.", {
    transfer: field("identifier", "Our id for it."),
    status: field("code", "Whether it had been pending or final."),
  }),
  listing_failed: event("unrelated", "A provider's model listing could not be read.", { provider, code }),
  job_failed: event("unrelated", "A cron job failed.", { job: field("code", "The job."), ...ERROR }),
  checkpoint_not_submitted: event("unrelated", "A witness, or Rekor, did not vouch for a checkpoint.", {
    party: field("identifier", "The witness's name, or the word rekor."),
    code,
  }),
  retention_applied: event("summed", "A retention rule deleted or emptied rows.", {
    rule,
    rows: field("count", "How many."),
  }),
  retention_failed: event("unrelated", "A retention rule failed.", { rule, ...ERROR }),
} satisfies Record<string, LogEvent>;

type Event = keyof typeof LOG_EVENTS;
type Fields<Name extends Event> = Record<keyof (typeof LOG_EVENTS)[Name]["fields"], string | number | null>;

export function log<Name extends Event>(name: Name, fields: Fields<Name>): void {
  const given: Record<string, unknown> = fields;
  // An operator chooses some ids, and may paste a key where an id should go.
  const clean = (value: unknown) =>
    typeof value === "string" ? redactIdentifier(value) : typeof value === "number" ? value : null;
  const line = Object.keys(LOG_EVENTS[name].fields).map((allowed) => [allowed, clean(given[allowed])]);
  // biome-ignore lint/suspicious/noConsole: this is the one logger.
  console.log(JSON.stringify({ event: name, ...Object.fromEntries(line) }));
}

/** An error's kind and its place in the bundle. Its message can quote a prompt, and is never read. */
export function describeError(error: unknown): { error: string; where: string | null } {
  if (error instanceof WaybillError) return { error: error.problem.type, where: null };
  const fault = databaseFault(error);
  if (fault) return { error: `database:${fault}`, where: null };
  if (!(error instanceof Error)) return { error: "unknown", where: null };
  const frames = error.stack?.slice(String(error).length).match(/(?<=\.js:)\d+:\d+/g) ?? [];
  // The bundle's classes have lost their names. An error's own can be set to anything, so it must look like one.
  const kind = /^[A-Za-z]{1,40}$/.test(error.name) ? error.name : "Error";
  return { error: kind, where: frames.slice(0, 4).join(" ") };
}
