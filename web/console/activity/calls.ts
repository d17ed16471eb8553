import type { Permission } from "../../../core/keys/permissions.ts";
import type { Api, DataOf, ReplyOf } from "../../api/client.ts";
import type { Routes } from "../../api/routes.gen.d.ts";
import type { Tone } from "../../ui/bits.tsx";
import { shortened } from "../../ui/format.ts";

export type Call = DataOf<"GET /api/v1/activity/{id}">;
type Page = Extract<ReplyOf<"GET /api/v1/activity">, { next_cursor: unknown }>;
export type Query = NonNullable<Routes["GET /api/v1/activity"]["query"]>;

export const FILTERS = [
  "from",
  "to",
  "model",
  "provider",
  "key",
  "team",
  "project",
  "lane",
  "outcome",
] as const;
export type Filters = Partial<Record<(typeof FILTERS)[number], string>>;

export const LARGEST_PAGE = 1000;

export const OUTCOMES: Record<Call["outcome"], { title: string; tone: Tone; means: string }> = {
  complete: { title: "Complete", tone: "good", means: "The reply reached its end." },
  cancelled: {
    title: "Cancelled",
    tone: "plain",
    means: "The caller left early. What had been produced was charged.",
  },
  broken: {
    title: "Broken off",
    tone: "warn",
    means: "The provider stopped early. What had been produced was charged.",
  },
  unserved: { title: "Not served", tone: "bad", means: "No provider served it. Nothing was charged." },
};

export function appName({ site, title }: { site: string | null; title: string | null }): string {
  return title && site ? `${title} (${site})` : (title ?? site ?? "All others");
}

export function keyName(key: { key_name: string | null; key_hash: string | null }): string {
  return shortened(key.key_name ?? key.key_hash?.slice(0, 8) ?? "All others");
}

/** Whose calls the signed-in key reads. */
export function whoseCalls(may: (permission: Permission) => boolean): string {
  if (may("read_account")) return "this account";
  return may("read_team") ? "this team" : "this key";
}

export function filtersIn(query: URLSearchParams): Filters {
  return Object.fromEntries(FILTERS.flatMap((name) => (query.get(name) ? [[name, query.get(name)]] : [])));
}

/** With a limit, the route always lists calls, and never gives OpenRouter's sums. */
export async function readCalls(
  api: Api,
  query: Query & { limit: number },
  signal: AbortSignal,
): Promise<Page> {
  return (await api("GET /api/v1/activity", { query, signal })) as Page;
}
