// An OTLP/HTTP collector for the JSON encoding. A real one ignores a field that it does not know, which
// would hide a misspelt one, so this refuses it. It also holds attributes to the GenAI conventions' types.
import { text } from "node:stream/consumers";
import * as z from "zod";
import { listen, sendJson } from "../../cli/local/http.ts";

const hex = (digits) => z.string().regex(new RegExp(`^(?!0+$)[0-9a-f]{${digits}}$`, "i"));
const Scalar = z.union([
  z.strictObject({ stringValue: z.string().refine((value) => value.isWellFormed()) }),
  z.strictObject({ intValue: z.string().regex(/^-?\d{1,19}$/) }),
  z.strictObject({ doubleValue: z.number() }),
  z.strictObject({ boolValue: z.boolean() }),
]);
const Value = Scalar.or(z.strictObject({ arrayValue: z.strictObject({ values: z.array(Scalar) }) }));

const CONVENTIONS = Object.entries({
  stringValue:
    "operation.name provider.name request.model response.model response.id output.type input.messages output.messages",
  intValue:
    "request.max_tokens request.seed request.top_k request.choice.count usage.input_tokens usage.output_tokens usage.cache_read.input_tokens usage.cache_write.input_tokens usage.reasoning.output_tokens",
  // `usage.cost` is Langfuse's.
  doubleValue:
    "request.temperature request.top_p request.frequency_penalty request.presence_penalty response.time_to_first_chunk usage.cost",
  boolValue: "request.stream",
  arrayValue: "response.finish_reasons",
}).flatMap(([type, names]) => names.split(" ").map((name) => `gen_ai.${name} ${type}`));

const Attributes = z
  .array(
    z
      .strictObject({ key: z.string(), value: Value })
      .refine(
        ({ key, value }) =>
          !key.startsWith("gen_ai.") || CONVENTIONS.includes(`${key} ${Object.keys(value)}`),
      ),
  )
  .refine((all) => new Set(all.map(({ key }) => key)).size === all.length);

const Nanos = z.string().regex(/^\d{19}$/);
const Span = z
  .strictObject({
    traceId: hex(32),
    spanId: hex(16),
    parentSpanId: hex(16).optional(),
    name: z.string().min(1),
    kind: z.int().min(0).max(5),
    startTimeUnixNano: Nanos,
    endTimeUnixNano: Nanos,
    attributes: Attributes,
    status: z.strictObject({ code: z.int().min(0).max(2).optional(), message: z.string().optional() }),
  })
  .refine((span) => span.startTimeUnixNano <= span.endTimeUnixNano);

const Scope = z.strictObject({ scope: z.strictObject({ name: z.string() }), spans: z.array(Span).min(1) });
const Export = z.strictObject({
  resourceSpans: z.array(
    z.strictObject({ resource: z.strictObject({ attributes: Attributes }), scopeSpans: z.array(Scope) }),
  ),
});

function plain(value) {
  if (value.arrayValue) return value.arrayValue.values.map(plain);
  return "intValue" in value ? Number(value.intValue) : Object.values(value)[0];
}

/** `needs` are headers without which it answers 401. While `statuses` has any, each request gets the next. */
export async function startCollector({ path = "/v1/traces", needs = {} } = {}) {
  const collector = { spans: [], bodies: [], faults: [], statuses: [], isHung: false };
  const listener = await listen(async (request, response) => {
    const body = await text(request);
    collector.bodies.push(body);
    const refuse = (status, message) => {
      collector.faults.push(message);
      return sendJson(response, status, { message });
    };
    if (collector.isHung) return;
    if (collector.statuses.length > 0)
      return sendJson(response, collector.statuses.shift(), { message: "no" });
    if (request.method !== "POST" || request.url !== path) return refuse(404, `no ${request.url}`);
    if (Object.entries(needs).some(([name, value]) => request.headers[name] !== value))
      return refuse(401, "wrong credentials");
    if (request.headers["content-type"] !== "application/json") return refuse(415, "not JSON");
    const { data, error } = Export.safeParse(JSON.parse(body));
    if (error) return refuse(400, error.message);
    for (const span of data.resourceSpans.flatMap(({ scopeSpans }) =>
      scopeSpans.flatMap(({ spans }) => spans),
    )) {
      const attributes = Object.fromEntries(span.attributes.map(({ key, value }) => [key, plain(value)]));
      collector.spans.push({ ...span, attributes });
    }
    return sendJson(response, 200, {});
  });
  const spanOf = ({ id }) =>
    collector.spans.find(({ attributes }) => attributes["gen_ai.response.id"] === id);
  return Object.assign(collector, { url: listener.url, close: listener.close, spanOf });
}
