import { base64 } from "@scure/base";
import * as z from "zod";

const MAX_HEADERS = 10;
const TRACES_PATH = "/v1/traces";
const LANGFUSE_CLOUD = "https://cloud.langfuse.com";

/** Those that frame a request, say where it is from, or are the platform's own. */
const RESERVED =
  /^(?:host|connection|keep-alive|upgrade|te|trailer|expect|transfer-encoding|user-agent|forwarded|x-real-ip|(?:content|proxy|cf|x-forwarded)-.*)$/;

const HeaderName = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,63}$/, "must be a header's name")
  .toLowerCase()
  .refine((name) => !RESERVED.test(name), "is a header that cannot be set");
const HeaderValue = z
  .string()
  .trim()
  .regex(/^[ -~]{1,2000}$/, "must be 1 to 2000 ASCII characters on one line");
const Headers = z
  .record(HeaderName, HeaderValue)
  .refine((headers) => Object.keys(headers).length <= MAX_HEADERS, `has more than ${MAX_HEADERS}`);

export const Endpoint = z.url({ protocol: /^https?$/, error: "must be an HTTP or HTTPS URL" }).max(2000);

/** OTEL_EXPORTER_OTLP_HEADERS: `name=value` pairs with commas between, and values percent-encoded. */
export const HeaderList = z
  .string()
  .transform((list) => {
    // Only escapes are decoded: base64 has "+", which a query would take for a space.
    const decode = (value: string) =>
      value.replace(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
    const pairs = list.split(",").filter((pair) => pair.trim() !== "");
    return pairs
      .map((pair) => pair.split(/=(.*)/s))
      .map(([name = "", value = ""]) => [name.trim(), decode(value)]);
  })
  .transform((pairs, context) => {
    const { data } = Headers.safeParse(Object.fromEntries(pairs));
    if (data) return data;
    // Not zod's own fault, which would quote a name that may be a secret put in the wrong place.
    context.addIssue({
      code: "custom",
      message: `must be up to ${MAX_HEADERS} name=value pairs, with commas between`,
    });
    return z.NEVER;
  });

const include_content = z.boolean().default(false).describe("Whether spans carry prompts and answers.");
const LangfuseKey = z
  .string()
  .trim()
  .regex(/^[!-9;-~]{1,200}$/, "must be a Langfuse key");

export const Tracing = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("otlp"),
    endpoint: Endpoint.describe("`/v1/traces` is added, unless it ends so."),
    headers: Headers.default({}),
    include_content,
  }),
  z.strictObject({
    type: z.literal("langfuse"),
    endpoint: Endpoint.default(LANGFUSE_CLOUD).describe("The address of its site."),
    public_key: LangfuseKey,
    secret_key: LangfuseKey,
    include_content,
  }),
]);
export type Tracing = z.output<typeof Tracing>;

export interface Collector {
  url: string;
  headers: Record<string, string>;
  chosenBy: "operator" | "customer";
}

export function tracesUrl(endpoint: string, prefix = ""): string {
  const url = new URL(endpoint);
  const without = (path: string, end: string) =>
    end && path.endsWith(end) ? path.slice(0, -end.length) : path;
  url.pathname =
    without(without(url.pathname.replace(/\/+$/, ""), TRACES_PATH), prefix) + prefix + TRACES_PATH;
  return url.href;
}

export function collectorOf(tracing: Tracing): Collector {
  if (tracing.type === "otlp")
    return { url: tracesUrl(tracing.endpoint), headers: tracing.headers, chosenBy: "customer" };
  const login = base64.encode(new TextEncoder().encode(`${tracing.public_key}:${tracing.secret_key}`));
  return {
    url: tracesUrl(tracing.endpoint, "/api/public/otel"),
    // Without the second, Langfuse may take ten minutes to show a span.
    headers: { authorization: `Basic ${login}`, "x-langfuse-ingestion-version": "4" },
    chosenBy: "customer",
  };
}

/** Enough of a destination for its owner to recognise. Some services put a secret in a host's first label. */
export function hostHint({ endpoint }: Tracing): string {
  const labels = new URL(endpoint).hostname.split(".");
  return (labels.length > 2 ? ["*", ...labels.slice(-2)] : labels).join(".");
}
