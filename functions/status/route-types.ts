// Writes the type of each route's input and reply for web/, which may not import the routes themselves.
import { writeFileSync } from "node:fs";
import { compile, type JSONSchema } from "json-schema-to-typescript";
import * as z from "zod";
import type { Route } from "../route.ts";
import { ROUTES } from "../routes.ts";
import { jsonSchema } from "./openapi.ts";

function partsOf({ params, query, body, reply, reads }: Route) {
  const hasRequiredQuery = query && !query.safeParse({}).success;
  return z.object({
    ...(params && { params }),
    ...(query && { query: hasRequiredQuery ? query : query.optional() }),
    ...(body && { body: reads?.streamedAs ? z.unknown() : body }),
    reply,
  });
}

const all = z.object(
  Object.fromEntries(ROUTES.map((route) => [`${route.method.toUpperCase()} ${route.path}`, partsOf(route)])),
);
const options = { additionalProperties: false, ignoreMinAndMaxItems: true, format: false };
const types = await compile(jsonSchema(all) as JSONSchema, "Routes", options);
writeFileSync("web/api/routes.gen.d.ts", types);
