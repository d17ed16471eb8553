import { Hono } from "hono";
import type { BinaryRequest } from "../../core/ohttp/read-binary.ts";
import { quoted } from "../../core/text.ts";
import { errorResponse, errorStyleNear, problemResponse } from "../middleware/errors.ts";
import type { Route } from "../route.ts";
import { patternOf, serve, type Visit } from "../serve.ts";

/** Whatever their method. */
const OPEN_PATHS =
  /^(\/api\/show|\/\.well-known\/private-token-issuer-directory|\/api\/v1\/(tokens|lanes|attestation|e2ee).*)$/;
const OPEN_READS =
  /^((\/api)?\/v1\/models?(\/.*)?|\/api\/(tags|version)|\/\.well-known\/jwks\.json|\/tlog\/.*)$/;

const COMMON_HEADERS = ["authorization", "x-api-key", "content-type"];

/** Model calls, and what a client needs in order to make, pay for and check one. */
function isOpenToOhttp({ access, method, path }: Route): boolean {
  if (access === "operator") return false;
  return access === "call" || OPEN_PATHS.test(path) || (method === "get" && OPEN_READS.test(path));
}

export type Dispatch = (request: BinaryRequest, visit: Visit) => Promise<Response>;

/** Serves an encapsulated request by a function call. Its scheme and authority are ignored: the only target is us. */
export function dispatcher(all: Route[]): Dispatch {
  const routes = all.filter(isOpenToOhttp);
  const declared = routes.flatMap(({ reads }) => reads?.headers ?? []).flatMap(({ names }) => names);
  // `serve` narrows these to the ones that the route itself declares.
  const allowed = new Set([...COMMON_HEADERS, ...declared]);

  const app = new Hono<{ Bindings: Visit }>({ strict: false });
  for (const route of routes) {
    app.on(route.method, patternOf(route), ({ req, env }) =>
      serve(route, req, env).catch((error) => errorResponse(error, route)),
    );
  }
  const closed = (method: string, path: string) => {
    const message = `${quoted(`${method} ${path}`)} is not served over Oblivious HTTP. Model calls, model lists, tokens and the log are.`;
    return problemResponse({ type: "not_found", message }, errorStyleNear(path, routes));
  };
  app.notFound(({ req }) => closed(req.method, req.path));
  app.onError((error) => errorResponse(error, null));
  const methods = new Set(routes.map(({ method }) => method.toUpperCase()));

  return async ({ method, path, fields, content }, visit) => {
    if (!methods.has(method)) return closed(method, path);
    if (fields.some(([name]) => name === "expect")) {
      const message = "An encapsulated request cannot have an Expect header (RFC 9458, section 5.1).";
      return problemResponse({ type: "invalid_request", message }, errorStyleNear(path, routes));
    }
    const headers = new Headers(fields.filter(([name]) => allowed.has(name)));
    headers.set("content-length", String(content.length));
    const body = method === "GET" ? null : content;
    return app.fetch(new Request(`https://gateway.invalid${path}`, { method, headers, body }), visit);
  };
}
