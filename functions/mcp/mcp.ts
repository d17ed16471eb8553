import * as z from "zod";
import { objectOrEmpty } from "../../core/json/types.ts";
import { MAX_COST } from "../calls/model-route.ts";
import { LANE } from "../lanes/approach.ts";
import { PROJECT } from "../projects/header.ts";
import { type HeaderGrant, route } from "../route.ts";

/** Only the revision of 2025-03-26 has batches. */
const MAX_BATCH = 20;

const TRANSPORT: HeaderGrant = {
  names: ["accept", "content-type", "mcp-protocol-version", "mcp-method", "mcp-name"],
  class: "setting",
  use: "Checked as MCP's streamable HTTP transport requires.",
  kept: "Nothing.",
};

const Message = z.looseObject({}).describe("A JSON-RPC message.");

/** The SDK would run and charge a call whose id is repeated or cancelled beside it, and never send its answer. */
const Batch = z
  .array(Message)
  .max(MAX_BATCH)
  .refine((batch) => {
    const ids = batch.flatMap(({ id, params }) => id ?? objectOrEmpty(params).requestId ?? []);
    return new Set(ids).size === ids.length;
  }, "each request of a batch needs an id of its own, which the batch does not cancel");

export const mcp = route({
  method: "post",
  path: "/mcp",
  summary: "Use this key through the Model Context Protocol",
  // Each tool then needs what its own route does.
  access: "read_own",
  reads: {
    body: {
      class: "content",
      use: "A tool's arguments, which for chat are a prompt. They are read in memory, as the tool's own route would read them.",
      kept: "For chat, what any call leaves. For check_action and report_outcome, what the guard keeps. Otherwise nothing.",
    },
    headers: [TRANSPORT, LANE, PROJECT, MAX_COST],
  },
  body: z.union([Message, Batch]),
  reply: Message,
  streamType: "text/event-stream",
  async handle({ ctx, caller, body, headers, arrival, origin, signal }) {
    // The SDK builds hundreds of schemas as it loads, which a Worker that is never asked for them need not pay for.
    const { serveMcp } = await import("./server.ts");
    const request = new Request(`${origin()}/mcp`, { method: "POST", headers, signal });
    return serveMcp(request, body, { ctx, caller, headers, arrival, signal });
  },
});
