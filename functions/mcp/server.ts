import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { WaybillError, withBilling } from "../../core/errors.ts";
import { validate } from "../../core/json/validate.ts";
import { describeError, log } from "../../services/log.ts";
import { problemOf } from "../../services/problems.ts";
import { checkAction, getApproval, getRulebook, reportOutcome } from "./agent-tools.ts";
import { chat } from "./chat.ts";
import { getBalance, listModels, verifyReceipt } from "./gateway-tools.ts";
import type { Tool, Visit } from "./tool.ts";

const TOOLS = [
  listModels,
  chat,
  getBalance,
  getRulebook,
  checkAction,
  reportOutcome,
  getApproval,
  verifyReceipt,
];

const INSTRUCTIONS =
  "Waybill carries calls to language models, under this key's budget and rulebook, and signs a receipt for each. Call check_action before anything that moves money or acts outside.";

/** The SDK's own messages can quote a request. */
const SILENT = { debug() {}, warn() {} };

/** Answers one HTTP request, with a server of its own. Nothing outlives it, so there is no MCP session. */
export function serveMcp(request: Request, parsedBody: unknown, visit: Visit): Promise<Response> {
  const handler = createMcpHandler(() => serverFor(visit), { logger: SILENT, maxSubscriptions: 0 });
  return handler.fetch(request, { parsedBody });
}

function serverFor(visit: Visit): McpServer {
  const options = {
    instructions: INSTRUCTIONS,
    capabilities: { tools: { listChanged: false } },
    logger: SILENT,
  };
  const server = new McpServer({ name: "waybill", version: "1" }, options);
  for (const tool of TOOLS) {
    const { name, description, effect, output: outputSchema } = tool;
    const inputSchema = listedOnly(tool);
    const annotations = {
      readOnlyHint: effect === "none",
      destructiveHint: false,
      openWorldHint: effect === "charged",
    };
    server.registerTool(name, { description, inputSchema, outputSchema, annotations }, (args, { mcpReq }) =>
      resultOf(tool, args, { ...visit, signal: AbortSignal.any([visit.signal, mcpReq.signal]) }),
    );
  }
  return server;
}

/** The SDK's own check words every fault, which for a long list outgrows an isolate. So `resultOf` checks. */
function listedOnly({ input }: Tool): StandardSchemaWithJSON {
  const { version, vendor, jsonSchema } = input["~standard"];
  return { "~standard": { version, vendor, jsonSchema, validate: (value) => ({ value }) } };
}

/** A refusal is a result and no protocol error, so that the model reads it and can do something else. */
async function resultOf(tool: Tool, args: unknown, visit: Visit): Promise<CallToolResult> {
  const inText = (value: object) => [{ type: "text" as const, text: JSON.stringify(value) }];
  try {
    const structuredContent = await tool.run(validate(tool.input, args, "arguments"), visit);
    return { content: inText(structuredContent), structuredContent };
  } catch (error) {
    if (!(error instanceof WaybillError)) log("request_failed", { route: "/mcp", ...describeError(error) });
    const problem = problemOf(error);
    const message = tool.effect === "charged" ? withBilling(problem) : problem.message;
    // An answer that a guardrail withheld is charged all the same.
    const { "x-receipt-id": receipt_id, "x-receipt": receipt } = problem.headers ?? {};
    const told = { type: problem.type, message, ...problem.ruling, ...(receipt && { receipt_id, receipt }) };
    return { isError: true, content: inText({ error: told }) };
  }
}
