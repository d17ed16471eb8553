import { fail } from "../../core/errors.ts";
import type { Grant } from "../../core/inventory/declarations.ts";
import { isSameSecret } from "../../core/secrets.ts";
import { readAuthorization } from "../../core/tokens/headers.ts";
import { identify, isAdminToken } from "../../services/keys/api-keys.ts";
import { authorize } from "../../services/keys/pass.ts";
import { checkWebhookSecret, SECRET_HEADER } from "../../services/telegram/webhook.ts";
import { offerTokens } from "../../services/tokens/keys.ts";
import { bearerOf } from "../../services/tokens/sets.ts";
import type { Access, CallerFor } from "../route.ts";
import type { Visit } from "../serve.ts";

/** Read on every route that takes an API key. */
export const KEY_ADDRESS: Grant = {
  class: "address",
  use: "Only for a key that has allowed_ips: compared with them in the Worker's memory. The account is told which entry held it.",
  kept: "Nothing.",
};

export async function authenticate(
  { ctx, address }: Visit,
  headers: Headers,
  access: Access,
): Promise<CallerFor<Access>> {
  if (access === "public") return null;
  // Its signature covers the body, so the route checks it.
  if (access === "slack") return null;
  if (access === "telegram") return checkWebhookSecret(ctx, headers.get(SECRET_HEADER));
  const token = /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];
  if (access === "monitor") {
    const { METRICS_TOKEN } = ctx.config;
    if (token && (isAdminToken(ctx, token) || (METRICS_TOKEN && isSameSecret(token, METRICS_TOKEN))))
      return null;
    return fail(
      "invalid_admin_token",
      'Send METRICS_TOKEN or ADMIN_TOKEN as "Authorization: Bearer <token>".',
    );
  }
  if (access === "operator") {
    if (token && isAdminToken(ctx, token)) return null;
    return fail(
      "invalid_admin_token",
      'This route is the operator\'s. Send ADMIN_TOKEN as "Authorization: Bearer <token>".',
    );
  }

  const presented = token ?? headers.get("x-api-key") ?? basicSecret(headers);
  const blindTokens = access === "call" && !token && readAuthorization(headers.get("authorization") ?? "");
  if (blindTokens && presented) {
    const message = "An API key beside blind tokens would name their owner. Leave out the x-api-key header.";
    return fail("invalid_request", message);
  }
  if (blindTokens) return bearerOf(ctx, blindTokens);
  if (!presented) {
    const headers = access === "call" ? await offerTokens(ctx) : undefined;
    fail("invalid_api_key", 'There is no API key. Send one as "Authorization: Bearer <key>".', { headers });
  }
  const holder = await identify(ctx, presented, address);
  if (access === "call") return holder;
  return { ...holder, key: await authorize(ctx, holder, access) };
}

/** Many Ollama apps take only a URL, and send what stands before its `@` this way (RFC 7617). */
function basicSecret(headers: Headers): string | undefined {
  const encoded = /^Basic +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];
  try {
    return encoded && atob(encoded).split(":").findLast(Boolean);
  } catch {
    return undefined;
  }
}
