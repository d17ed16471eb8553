import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { MAX_REQUEST_BYTES } from "../../core/limits.ts";
import { isSameSecret } from "../../core/secrets.ts";
import { ObliviousError, ProofError } from "../../sdk/index.ts";
import { isStream } from "../../sdk/model-routes.ts";
import { refusal } from "../../sdk/refusal.ts";
import { reasonOf } from "../user-error.ts";

const LOCAL_HOSTS = ["127.0.0.1", "localhost"];
/** The proxy has used the change, and frames the body itself. */
const OWN_HEADERS = ["x-waybill-change", "content-length", "transfer-encoding", "connection"];

/** Passes each request to a private `fetch`. With a `localKey`, a client must give that as its API key. */
export function createProxy(send: typeof fetch, localKey?: string): Hono {
  const tooLarge = () =>
    refusal(413, "body_too_large", `The body is over the limit of ${MAX_REQUEST_BYTES / 2 ** 20} MB.`);
  return new Hono()
    .use(async ({ req }, next) => {
      // Any web page can send to loopback, and one whose name resolves there can read the reply too.
      if (req.header("origin") || !LOCAL_HOSTS.includes(new URL(req.url).hostname))
        return refusal(
          403,
          "insufficient_scope",
          "The proxy serves programs on this computer, and no web page.",
        );
      const given = [req.header("x-api-key"), req.header("authorization")?.replace(/^Bearer +/i, "")];
      if (localKey && !given.some((key = "") => isSameSecret(key, localKey)))
        return refusal(401, "invalid_api_key", "Give the proxy's WAYBILL_PROXY_KEY as the API key.");
      await next();
    })
    .use(bodyLimit({ maxSize: MAX_REQUEST_BYTES, onError: tooLarge }))
    .all("*", async ({ req }) => {
      const { pathname, search } = new URL(req.url);
      const body = ["GET", "HEAD"].includes(req.method) ? null : await req.arrayBuffer();
      const { method, headers, signal } = req.raw;
      // The proxy's own port could tell one user from another.
      const reply = await send(`https://waybill.invalid${pathname}${search}`, {
        method,
        headers,
        body,
        signal,
      });
      const passed = new Headers(reply.headers);
      for (const name of OWN_HEADERS) passed.delete(name);
      // A whole reply that fails its receipt can then be an error, and not a broken connection.
      const content = isStream(reply) || !reply.body ? reply.body : await reply.arrayBuffer();
      return new Response(content, { status: reply.status, headers: passed });
    })
    .onError((error) => {
      if (error instanceof ObliviousError && error.status === 429)
        return refusal(429, "rate_limited", error.message, { "retry-after": error.retryAfter ?? "1" });
      // A reply that failed a check has been paid for, so an SDK must not send it again by itself.
      const headers = { "x-should-retry": String(!(error instanceof ProofError)) };
      return refusal(502, "proxy_failed", `The proxy got no good reply: ${reasonOf(error)}`, headers);
    });
}
