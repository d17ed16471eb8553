import type { ErrorStyle } from "../../core/dialects/codec.ts";
import { ollamaErrors } from "../../core/dialects/ollama/client.ts";
import { openAiErrors } from "../../core/dialects/openai/errors.ts";
import { type Problem, WaybillError, withBilling } from "../../core/errors.ts";
import { describeError, log } from "../../services/log.ts";
import { problemOf } from "../../services/problems.ts";
import type { Route } from "../route.ts";

export function errorResponse(error: unknown, route: Route | null): Response {
  // The declared path, never the one that was asked for, which is the caller's text.
  if (!(error instanceof WaybillError))
    log("request_failed", { route: route?.path ?? null, ...describeError(error) });
  const problem = problemOf(error);
  const message = route?.access === "call" ? withBilling(problem) : problem.message;
  return problemResponse({ ...problem, message }, errorStyleOf(route ?? { path: "" }));
}

export function errorStyleOf({ path, errors }: Pick<Route, "path" | "errors">): ErrorStyle {
  return errors ?? openAiErrors(path.startsWith("/v1/") ? "openai" : "openrouter");
}

/** For a path that has no route: the dialect of the client that would ask for it. */
export function errorStyleNear(path: string, routes: Route[]): ErrorStyle {
  if (/^\/api\/(?!v1\b)/.test(path)) return ollamaErrors;
  const parent = routes.find((route) => route.errors && `${path}/`.startsWith(`${route.path}/`));
  return errorStyleOf(parent ?? { path });
}

export function problemResponse(problem: Problem, style: ErrorStyle): Response {
  const { status, body } = style.write(problem);
  const headers = {
    "content-type": "application/json",
    "cache-control": "no-store",
    // Not every dialect's error has a place for our type.
    "x-waybill-error": problem.type,
    ...(status === 401 && { "www-authenticate": "Bearer" }),
    ...problem.headers,
    ...(problem.retryAfter && { "retry-after": problem.retryAfter }),
  };
  return new Response(body, { status, headers });
}
