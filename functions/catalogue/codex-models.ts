import * as z from "zod";
import type { Offer } from "../../core/catalogue/catalogue.ts";
import { mayTake } from "../../core/catalogue/provider.ts";
import { presentModel } from "./shapes.ts";

/** Codex refuses a model without instructions, and sends these in place of its own. */
const INSTRUCTIONS = [
  "You are a coding agent, working in the user's terminal and repository.",
  "Read the code that matters before you change it, and follow its conventions and any AGENTS.md.",
  "Edit files with apply_patch. Keep changes to what was asked, and never discard the user's own work.",
  "Carry the task through, check it by running the tests or the program, and then say briefly what you did and what you could not check.",
].join("\n");

const EFFORTS = [
  { effort: "low", description: "Thinks briefly" },
  { effort: "medium", description: "Thinks for a while" },
  { effort: "high", description: "Thinks at length" },
];

export const CodexModel = z.looseObject({
  slug: z.string(),
  display_name: z.string(),
  context_window: z.int(),
  base_instructions: z.string(),
});

/** The models that can hold a conversation with tools, in the schema of the Codex CLI. */
export function codexModels(models: Offer[][]): z.input<typeof CodexModel>[] {
  return models
    .map((offers) =>
      offers.filter(({ spec }) => mayTake(spec, "tools") && (spec.operations?.includes("chat") ?? true)),
    )
    .filter((offers) => offers.length > 0)
    .map(codexModel);
}

function codexModel(offers: Offer[], priority: number): z.input<typeof CodexModel> {
  const { id, name, description } = presentModel(offers);
  const reasons = offers.some(({ spec }) => mayTake(spec, "reasoning"));
  const sees = offers.some(({ spec }) => spec.input_modalities?.includes("image") ?? true);
  return {
    slug: id,
    display_name: name,
    description,
    priority,
    visibility: "list",
    supported_in_api: true,
    // Codex compacts a conversation as it nears this, and any offer may be the one to serve it.
    context_window: Math.min(...offers.map(({ spec }) => spec.context_length)),
    input_modalities: sees ? ["text", "image"] : ["text"],
    base_instructions: INSTRUCTIONS,
    supported_reasoning_levels: reasons ? EFFORTS : [],
    supports_reasoning_summaries: reasons,
    supports_parallel_tool_calls: true,
    support_verbosity: false,
    shell_type: "unified_exec",
    apply_patch_tool_type: "freeform",
    truncation_policy: { mode: "tokens", limit: 10_000 },
    experimental_supported_tools: [],
  };
}
