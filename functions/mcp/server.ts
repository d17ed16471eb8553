import { type CallToolResult, createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { WaybillError, withBilling } from "../../core/errors.ts";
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
    const { name, description, effect, input: inputSchema, output: outputSchema } = tool;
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

/** A refusal is a result and no protocol error, so that the model reads it and can do something else. */
async function resultOf(tool: Tool, args: Record<string, unknown>, visit: Visit): Promise<CallToolResult> {
  const inText = (value: object) => [{ type: "text" as const, text: JSON.stringify(value) }];
  try {
    const structuredContent = await tool.run(args, visit);
    return { content: inText(structuredContent), structuredContent };
  } catch (error) {
    if (!(error instanceof WaybillError)) log("request_failed", { route: "/mcp", ...describeError(error) });
    const problem = problemOf(error);
    const message = tool.effect === "charged" ? withBilling(problem) : problem.message;
    return { isError: true, content: inText({ error: { type: problem.type, message, ...problem.ruling } }) };
  }
}
