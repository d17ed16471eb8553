import { type JsonObject, objectsIn } from "../../json/types.ts";
import { REDACTED } from "../../redaction/spans.ts";
import { budgetOf, effortOf } from "../neutral/effort.ts";
import type { ReasoningWish, Turn } from "../neutral/task.ts";
import { partsOf } from "../neutral/turns.ts";
import type { ModelRules } from "./models.ts";

const MIN_BUDGET = 1024;
/** What thinking may take of `max_tokens` when the caller's own figure cannot be used. The answer needs the rest. */
const THINKING_SHARE = 0.8;

interface Thinking {
  thinking?: JsonObject;
  effort?: string;
  dropped: string[];
}

interface Circumstances {
  rules: ModelRules;
  maxTokens: number;
  forcesTool: boolean;
  messages: JsonObject[];
  /** The same before they were encoded, when they still had their unsigned reasoning. */
  turns: Turn[];
}

export function encodeThinking(wish: ReasoningWish | undefined, given: Circumstances): Thinking {
  const { rules, maxTokens, forcesTool, messages } = given;
  const leftOut = { dropped: ["reasoning"] };
  if (!wish) return { dropped: [] };
  if (effortOf(wish) === "none")
    return rules.alwaysThinks ? leftOut : { thinking: { type: "disabled" }, dropped: [] };
  // Neither goes with thinking, and both change the answer more than thinking does.
  if (forcesTool || messages.at(-1)?.role === "assistant") return leftOut;
  if (hasRedactedReasoning(given.turns)) return leftOut;
  const { budgetTokens: asked = 0 } = wish;
  if (rules.adaptive && !(rules.budget && asked >= MIN_BUDGET)) return byEffort(wish);
  // Any thinking at all could cost more than the caller allowed.
  if (asked > 0 && asked < MIN_BUDGET) return { dropped: ["reasoning.max_tokens"] };
  return maxTokens <= MIN_BUDGET || isUnsignedToolTurn(messages) ? leftOut : byBudget(wish, maxTokens);
}

/** A loop of tool calls cannot go on thinking once a guardrail has changed, and so unsigned, some of its reasoning. */
function hasRedactedReasoning(turns: Turn[]): boolean {
  const question = turns.findLastIndex(
    ({ role, parts }) => role === "user" && !parts.some(({ type }) => type === "tool_result"),
  );
  return partsOf(turns.slice(question + 1)).some(
    (part) => part.type === "reasoning" && !part.signature && part.text.includes(REDACTED),
  );
}

function byEffort(wish: ReasoningWish): Thinking {
  const effort = effortOf(wish);
  // Newer models hide their thinking unless asked, and other dialects have no such default.
  const thinking = { type: "adaptive", display: wish.visible === false ? "omitted" : "summarized" };
  if (effort === "minimal") return { thinking, effort: "low", dropped: ["reasoning.effort"] };
  return { thinking, effort, dropped: [] };
}

function byBudget(wish: ReasoningWish, maxTokens: number): Thinking {
  const { budgetTokens: asked, effort, visible } = wish;
  const meant = budgetOf(wish);
  const wanted = meant ?? budgetOf({ effort: "medium" }) ?? MIN_BUDGET;
  const most = asked && asked < maxTokens ? asked : Math.floor(maxTokens * THINKING_SHARE);
  const budget = Math.max(Math.min(wanted, most), MIN_BUDGET);
  return {
    thinking: { type: "enabled", budget_tokens: budget, display: visible === false ? "omitted" : undefined },
    dropped: [
      ...(asked && asked !== budget ? ["reasoning.max_tokens"] : []),
      ...(effort && meant === undefined ? ["reasoning.effort"] : []),
    ],
  };
}

/**
 * Whether a loop of tool calls is under way that did not begin with thinking. A budget cannot be used
 * then, and only Anthropic can sign the block that is missing. Adaptive thinking has no such rule.
 */
export function isUnsignedToolTurn(messages: JsonObject[]): boolean {
  const opening = sinceLastQuestion(messages).find(({ role }) => role === "assistant");
  const first = objectsIn(opening?.content)[0];
  return opening !== undefined && !(first && isThinking(first));
}

/** The loop of tool calls that is under way, if any. */
export function sinceLastQuestion(messages: JsonObject[]): JsonObject[] {
  const question = messages.findLastIndex((message) => message.role === "user" && !hasResults(message));
  return messages.slice(question + 1);
}

export function hasResults({ content }: JsonObject): boolean {
  return objectsIn(content).some(({ type }) => type === "tool_result");
}

export function isThinking({ type }: JsonObject): boolean {
  return type === "thinking" || type === "redacted_thinking";
}
