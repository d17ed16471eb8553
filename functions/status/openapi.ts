import * as z from "zod";
import { openAiErrors } from "../../core/dialects/openai/errors.ts";
import type { JsonObject } from "../../core/json/types.ts";
import manifest from "../../package.json" with { type: "json" };
import { SIGNATURE_HEADER } from "../../services/courier/slack/signature.ts";
import { SECRET_HEADER } from "../../services/telegram/webhook.ts";
import { type Route, route } from "../route.ts";

const header = (description: string) => ({ description, schema: { type: "string" } });

const CALL_HEADERS = {
  "X-Receipt-Id": header("The id of the call and of its receipt."),
  "X-Receipt-Salt": header("The salt of the receipt's hashes, in hex. It is not kept."),
  "X-Receipt": header("The receipt of a whole reply. A stream has it in a `: receipt` comment."),
  "X-Waybill-Dropped": header("Parameters that the provider lacks, which were left out."),
  "Idempotent-Replayed": header(
    "`true` if this is the reply to an earlier request with this Idempotency-Key.",
  ),
  "X-Waybill-Cache": header("For a call that asked for the cache: whether it was served from there."),
  "X-Waybill-Cache-Ttl": header(
    "The ttl that was used, in seconds: the request's, or CACHE_TTL_S if that is less.",
  ),
  "X-Waybill-Cache-Age": header("For a hit: how many seconds ago the reply was stored."),
  "X-Waybill-Change": header(
    "For a whole reply paid with tokens: a blind signature, or -, for each request.",
  ),
};

/** `routes` is a function because this route is one of them. */
export function openApi(routes: () => Route[]): Route {
  let document: JsonObject | undefined;
  return route({
    method: "get",
    path: "/openapi.json",
    summary: "Describe this API",
    access: "public",
    reply: z.looseObject({}),
    handle() {
      document ??= describe(routes());
      return document;
    },
  });
}

function describe(routes: Route[]): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operation(route) };
  const bearer = (description: string) => ({ type: "http", scheme: "bearer", description });
  return {
    openapi: "3.1.0",
    info: { title: "Waybill", version: manifest.version, description: manifest.description },
    paths,
    components: {
      schemas: { Error: jsonSchema(openAiErrors("openai").schema) },
      securitySchemes: {
        apiKey: bearer("A Waybill API key."),
        adminToken: bearer("The operator's ADMIN_TOKEN."),
        metricsToken: bearer("The operator's METRICS_TOKEN."),
        telegramSecret: { type: "apiKey", in: "header", name: SECRET_HEADER },
        slackSignature: { type: "apiKey", in: "header", name: SIGNATURE_HEADER },
        x402: {
          type: "apiKey",
          in: "header",
          name: "PAYMENT-SIGNATURE",
          description: "A payment, as the 402 for a request with no key asks. Version 1 sends X-PAYMENT.",
        },
        blindTokens: { type: "http", scheme: "PrivateToken", description: "Privacy Pass tokens of type 2." },
      },
    },
  };
}

function operation(route: Route): JsonObject {
  const { method, path, summary, params, query, body, reply, replyType, streamType, errors, status } = route;
  const json = (schema: unknown) => ({ "application/json": { schema } });
  const events = streamType && { [streamType]: { schema: { type: "string" } } };
  return {
    operationId: method + path.replace(/\W+/g, "_").replace(/_$/, ""),
    summary,
    tags: [route.area],
    security: securityOf(route),
    parameters: [
      ...parameters(params, "path"),
      ...parameters(query, "query"),
      ...(route.reads?.headers ?? []).flatMap(({ names, use }) =>
        names.map((name) => ({ name, in: "header", ...header(use) })),
      ),
    ],
    requestBody: body && {
      required: true,
      content: contentOf(route.reads?.streamedAs, body),
    },
    responses: {
      [status ?? 200]: {
        description: "Success.",
        headers: callsModel(route) ? CALL_HEADERS : undefined,
        content: { ...contentOf(replyType, reply), ...events },
      },
      default: {
        description: "An error.",
        content: json(errors ? jsonSchema(errors.schema) : { $ref: "#/components/schemas/Error" }),
      },
    },
  };
}

/** A purchase of tokens also takes a key that may call, and reads no prompt. */
function callsModel({ access, reads }: Route): boolean {
  return access === "call" && reads?.body?.class === "content";
}

function securityOf(route: Route): JsonObject[] {
  const { access } = route;
  if (access === "public") return [];
  if (access === "operator") return [{ adminToken: [] }];
  if (access === "telegram") return [{ telegramSecret: [] }];
  if (access === "slack") return [{ slackSignature: [] }];
  if (access === "monitor") return [{ metricsToken: [] }, { adminToken: [] }];
  return [
    { apiKey: [access] },
    ...(callsModel(route) ? [{ blindTokens: [] }] : []),
    ...(route.sell ? [{ x402: [] }] : []),
  ];
}

/** `types` may list several, with commas. */
function contentOf(types: string | undefined, schema: z.ZodType): JsonObject {
  const each = (types ?? "application/json").split(", ");
  return Object.fromEntries(each.map((type) => [type, { schema: jsonSchema(schema) }]));
}

function parameters(schema: z.ZodObject | undefined, place: "path" | "query"): JsonObject[] {
  if (!schema) return [];
  const { properties = {}, required = [] } = jsonSchema(schema);
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema,
  }));
}

export function jsonSchema(schema: z.ZodType) {
  const { $schema: _dialect, ...described } = z.toJSONSchema(schema, { io: "input" });
  return described;
}
