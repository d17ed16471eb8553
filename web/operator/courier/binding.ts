import type { BodyOf, ItemOf } from "../../api/client.ts";
import { listOf, numberOf } from "../../ui/fields.tsx";
import { textOf } from "../../ui/form.tsx";

export type Binding = ItemOf<"GET /admin/courier/bindings">;
export type Written = BodyOf<"PUT /admin/courier/bindings/{id}">;
export type Trigger = NonNullable<Written["triggers"]>[number];
export type AgentKind = Written["agent"]["kind"];

/** What saves a binding as it is. It has no secret, so the stored one stays. */
export function writtenOf({ id, has_token, updated_at, agent, ...settings }: Binding): Written {
  if (agent.kind === "a2a") return { ...settings, agent };
  const { account_id, key_hash, ...model } = agent;
  return { ...settings, agent: model };
}

/** An empty field is left out, and so gets its default. */
export function readBinding(fields: FormData, kind: AgentKind, triggers: Trigger[]): Written {
  const text = (name: string) => textOf(fields, name) || undefined;
  const number = (name: string) => numberOf(fields, name) ?? undefined;
  const agent: Written["agent"] =
    kind === "a2a"
      ? {
          kind,
          url: textOf(fields, "url"),
          token: text("token") ?? (fields.has("no_token") ? null : undefined),
        }
      : {
          kind,
          model: textOf(fields, "model"),
          api_key: text("api_key"),
          system: text("system") && String(fields.get("system")),
          max_tokens: number("max_tokens"),
        };
  return {
    connection: textOf(fields, "connection"),
    channel: textOf(fields, "channel"),
    agent,
    output: text("output") as Written["output"],
    thread_replies: text("thread_replies") as Written["thread_replies"],
    thread_ttl: text("thread_ttl"),
    mentions_per_minute: number("mentions_per_minute"),
    approvers: listOf(fields, "approvers") ?? undefined,
    feedback: fields.has("feedback"),
    triggers,
    alerts: {
      cooldown: text("cooldown"),
      per_minute: number("per_minute"),
      per_day: number("per_day"),
      concurrent: number("concurrent"),
      digest_after: text("digest_after"),
    },
  };
}
