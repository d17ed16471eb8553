import type { Permission } from "../../../core/keys/permissions.ts";
import { type Api, allPages, eachPage, isNotFound } from "../../api/client.ts";
import { shiftedMonth } from "../../ui/days.ts";
import { LARGEST_PAGE, readCalls } from "../activity/calls.ts";
import { RECORD_PARTS } from "../agent-record/export.ts";
import { AGENT_PARTS } from "../agents/export.ts";
import { FUNDS_PARTS } from "../funds/export.ts";
import { NOTICE_PARTS } from "../notices/export.ts";
import { SHAPING_PARTS } from "../shaping/export.ts";

/** One kind of record in an export. */
export interface Part {
  type: string;
  title: string;
  holds: string;
  needs: Permission;
  pages(api: Api, signal: AbortSignal): AsyncIterable<unknown[]>;
}

const limit = LARGEST_PAGE;

/** In the file's order. A new kind of record needs no new version, since each line names its own. */
export const PARTS: Part[] = [
  {
    type: "balance",
    title: "Balance",
    holds: "What is left, and what has been spent",
    needs: "read_account",
    async *pages(api, signal) {
      yield [(await api("GET /api/v1/credits", { signal })).data];
    },
  },
  {
    type: "movement",
    title: "Ledger",
    holds: "Every movement of the balance, such as a credit, a charge, a deposit or a refund",
    needs: "read_account",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/ledger", { query: { cursor, limit }, signal })),
  },
  ...FUNDS_PARTS,
  {
    type: "key",
    title: "Keys",
    holds: "Their settings and usage, without the keys themselves",
    needs: "read_team",
    pages: (api, signal) =>
      eachPage((cursor) =>
        api("GET /api/v1/keys", { query: { cursor, limit, include_disabled: "true" }, signal }),
      ),
  },
  {
    type: "provider_key",
    title: "Provider keys",
    holds: "Their settings, without their secrets",
    needs: "manage_account",
    async *pages(api, signal) {
      yield (await api("GET /api/v1/byok", { query: { limit }, signal })).data;
    },
  },
  ...SHAPING_PARTS,
  ...AGENT_PARTS,
  ...RECORD_PARTS,
  {
    type: "team",
    title: "Teams",
    holds: "Each with its budget and its members",
    needs: "read_team",
    async *pages(api, signal) {
      for (const team of (await api("GET /api/v1/teams", { signal })).data) {
        const members = await api("GET /api/v1/teams/{team}/members", { params: { team: team.id }, signal });
        yield [{ ...team, members: members.data }];
      }
    },
  },
  {
    type: "project",
    title: "Projects",
    holds: "Their budgets, and this month's spending",
    needs: "read_account",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/projects", { query: { cursor, limit }, signal })),
  },
  {
    type: "call",
    title: "Calls",
    holds: "Each that the gateway still keeps, with its attempts and its receipt",
    needs: "read_own",
    pages: (api, signal) => eachPage((cursor) => readCalls(api, { cursor, limit, receipts: "true" }, signal)),
  },
  {
    type: "batch",
    title: "Batches",
    holds: "Their state, counts and cost, without their lines",
    needs: "read_own",
    pages: (api, signal) =>
      eachPage((cursor) => api("GET /api/v1/batches", { query: { cursor, limit: 100 }, signal })),
  },
  {
    type: "schedule",
    title: "Schedules",
    holds: "Each with its prompt, and its last runs with their replies",
    needs: "manage_account",
    pages: schedules,
  },
  ...NOTICE_PARTS,
  {
    type: "statement",
    title: "Statements",
    holds: "Each month's, signed, with your business details",
    needs: "read_account",
    pages: statements,
  },
  {
    type: "audit_page",
    title: "Audit chain",
    holds: "Every change to the account, in sealed pages",
    needs: "read_account",
    pages: (api, signal) =>
      eachPage(async (cursor) => {
        const page = await api("GET /api/v1/audit", { query: { cursor, limit }, signal });
        return { data: [page], next_cursor: page.next_cursor };
      }),
  },
  {
    type: "public_keys",
    title: "The gateway's public keys",
    holds: "For checking receipts and statements offline",
    needs: "read_own",
    async *pages(api, signal) {
      const log_key = (await (await api.raw("GET /tlog/key", { signal })).text()).trim();
      yield [{ jwks: await api("GET /.well-known/jwks.json", { signal }), log_key }];
    },
  },
];

async function* schedules(api: Api, signal: AbortSignal): AsyncGenerator<unknown[]> {
  for (const { id } of await allPages((cursor) =>
    api("GET /api/v1/schedules", { query: { cursor }, signal }),
  )) {
    const params = { id };
    try {
      const { data } = await api("GET /api/v1/schedules/{id}", { params, signal });
      const runs = await allPages((cursor) =>
        api("GET /api/v1/schedules/{id}/runs", { params, query: { cursor }, signal }),
      );
      yield [{ ...data, runs }];
    } catch (error) {
      // It was deleted after it was listed.
      if (!isNotFound(error)) throw error;
    }
  }
}

/** From the month of the ledger's first line to this one, by the gateway's clock. */
async function* statements(api: Api, signal: AbortSignal): AsyncGenerator<unknown[]> {
  const [first] = (await api("GET /api/v1/ledger", { query: { limit: 1 }, signal })).data;
  if (!first) return;
  const today = (await api("GET /api/v1/insights", { signal })).data.to;
  for (let month = first.created_at.slice(0, 7); month <= today.slice(0, 7); month = shiftedMonth(month, 1))
    yield [(await api("GET /api/v1/statements/{month}", { params: { month }, signal })).data];
}
