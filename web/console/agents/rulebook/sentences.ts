import type { Weekday } from "../../../../core/agents/hours.ts";
import type { Lane } from "../../../../core/lanes/lanes.ts";

/** A blank in a sentence, which holds one field of a rulebook. */
export interface Slot {
  /** As the API's errors name it. In a sentence that repeats, `[]` stands for its place in the list. */
  path: string;
  kind: "usd" | "number" | "clock" | "zone" | "patterns" | "one" | "some";
  label: string;
  /** What a sentence that has just been added holds. */
  first?: string;
  options?: Record<string, string>;
}

export interface Sentence {
  /** On the button that adds it. No two are the same. */
  name: string;
  parts: (string | Slot)[];
  /** Said in its place when its list is empty. */
  ifEmpty?: string;
  /** The sentence that it cannot stand without. */
  needs?: Sentence;
  /** How many a rulebook can have. Default: one. */
  most?: number;
}

export const LANE_NAMES: Record<Lane, string> = {
  public: "public",
  attested: "attested",
  unlinkable: "unlinkable",
};

const DAYS: Record<Weekday, string> = {
  mon: "Mon",
  tue: "Tue",
  wed: "Wed",
  thu: "Thu",
  fri: "Fri",
  sat: "Sat",
  sun: "Sun",
};

/** A sentence with one blank, at the `_`. */
function simple(name: string, text: string, slot: Omit<Slot, "label">, more?: Partial<Sentence>): Sentence {
  const [before = "", after = ""] = text.split("_");
  return { name, parts: [before, { ...slot, label: name }, after], ...more };
}

const amount = (name: string, path: string, text: string) => simple(name, text, { path, kind: "usd" });
const count = (name: string, path: string, text: string) => simple(name, text, { path, kind: "number" });
const list = (name: string, path: string, text: string, ifEmpty: string) =>
  simple(name, text, { path, kind: "patterns" }, { ifEmpty });

const HOURS: Sentence = {
  name: "Working hours",
  parts: [
    "It works from ",
    { path: "work_hours.start", kind: "clock", label: "Start", first: "09:00" },
    " to ",
    { path: "work_hours.end", kind: "clock", label: "End", first: "17:00" },
    " by the clock in ",
    {
      path: "work_hours.time_zone",
      kind: "zone",
      label: "Time zone",
      first: Intl.DateTimeFormat().resolvedOptions().timeZone,
    },
    ".",
  ],
};

const RUNG: Sentence = {
  name: "Rung",
  most: 10,
  parts: [
    "Once its clean days reach ",
    { path: "autonomy.rungs[].after_days", kind: "number", label: "Clean days" },
    ", its spending caps are multiplied by ",
    { path: "autonomy.rungs[].multiplier", kind: "number", label: "Multiplier" },
    ".",
  ],
};

const PATTERNS = "Put commas between names. * stands for any text, and a ban wins.";

export const TOPICS: { title: string; hint: string; sentences: Sentence[] }[] = [
  {
    title: "Spending",
    hint: "A call is judged by the most that it could cost, which is often many times what it does.",
    sentences: [
      amount("Cap on a call", "caps.per_request_usd", "It may spend _ on one call."),
      amount("Hourly cap", "caps.per_hour_usd", "It may spend _ in any hour."),
      amount("Daily cap", "caps.per_day_usd", "It may spend _ in any day."),
      amount("Weekly cap", "caps.per_week_usd", "It may spend _ in any week."),
      count("Output cap", "caps.max_output_tokens", "A call may ask for _ output tokens."),
      amount("Approval of a call", "approval.above_usd", "It must ask before a call that could cost over _."),
    ],
  },
  {
    title: "Models and tools",
    hint: PATTERNS,
    sentences: [
      list("Allowed models", "models.allow", "It may use only the models _.", "It may use no model."),
      list("Banned models", "models.deny", "It may never use the models _.", "No model is banned by name."),
      simple("Lanes", "It may use only these lanes: _.", {
        path: "lanes",
        kind: "some",
        options: LANE_NAMES,
        first: "public, attested, unlinkable",
      }),
      list("Allowed tools", "tools.allow", "It may declare only the tools _.", "It may declare no tool."),
      list("Banned tools", "tools.deny", "It may never declare the tools _.", "No tool is banned by name."),
    ],
  },
  {
    title: "Hours",
    hint: "Hours that pass midnight belong to the day on which they start. A whole day is 00:00 to 24:00.",
    sentences: [
      HOURS,
      simple(
        "Working days",
        "It works only on _.",
        { path: "work_hours.days", kind: "some", options: DAYS, first: "mon, tue, wed, thu, fri" },
        { needs: HOURS },
      ),
      simple(
        "Outside hours",
        "Outside those hours it _.",
        {
          path: "work_hours.outside",
          kind: "one",
          options: { refuse: "is refused", ask: "must ask" },
          first: "ask",
        },
        { needs: HOURS },
      ),
    ],
  },
  {
    title: "Outside actions",
    hint: `These bind an agent that asks the guard before it acts. ${PATTERNS}`,
    sentences: [
      list("Allowed actions", "actions.allow", "It may take only the actions _.", "It may take no action."),
      list(
        "Banned actions",
        "actions.deny",
        "It may never take the actions _.",
        "No action is banned by name.",
      ),
      list(
        "Actions to approve",
        "actions.ask",
        "It must ask before the actions _.",
        "It asks for no action by name.",
      ),
      list("Allowed targets", "actions.targets.allow", "It may act only on _.", "It may act on no target."),
      list(
        "Banned targets",
        "actions.targets.deny",
        "It may never act on _.",
        "No target is banned by name.",
      ),
      amount("Cap on an action", "actions.per_action_usd", "One action may be for _."),
      amount("Daily cap on actions", "actions.per_day_usd", "Its actions may come to _ in any day."),
      count("Actions an hour", "actions.per_hour", "It may take _ actions in any hour."),
      amount("Approval of an action", "actions.ask_above_usd", "It must ask before an action for over _."),
    ],
  },
  {
    title: "Stops",
    hint: "An agent that its rulebook has stopped stays so until someone resumes it.",
    sentences: [
      amount(
        "Spending breaker",
        "breakers.spend_per_minute_usd",
        "It is stopped if it spends over _ in a minute.",
      ),
      count(
        "Call breaker",
        "breakers.requests_per_minute",
        "It is stopped if it makes over _ calls in a minute.",
      ),
      count(
        "Denial breaker",
        "breakers.denials_per_10_minutes",
        "It is stopped if it is denied over _ times in ten minutes.",
      ),
      count(
        "Model breaker",
        "breakers.models_per_hour",
        "It is stopped if it uses over _ models in an hour.",
      ),
      simple("On a breach", "When it breaks a rule, it is _.", {
        path: "on_breach",
        kind: "one",
        options: { deny: "only refused", kill: "refused and stopped" },
        first: "kill",
      }),
    ],
  },
  {
    title: "Earned trust",
    hint: "A clean day is a past UTC day on which it worked, since it last went back to the bottom.",
    sentences: [
      RUNG,
      simple(
        "Back to the bottom",
        "It goes back to the bottom after _.",
        {
          path: "autonomy.reset_on",
          kind: "some",
          options: { denial: "a denial", stop: "a stop" },
          first: "denial, stop",
        },
        { needs: RUNG, ifEmpty: "It never goes back to the bottom." },
      ),
    ],
  },
];

export const SENTENCES = TOPICS.flatMap(({ sentences }) => sentences);

export function slotsOf({ parts }: Sentence): Slot[] {
  return parts.filter((part) => typeof part !== "string");
}
