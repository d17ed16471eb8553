import { Cron } from "croner";
import * as z from "zod";

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"] as const;

const NICKNAME = /^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$/i;

const Time = z
  .string()
  .regex(/^([01]?\d|2[0-3]):[0-5]\d$/, "must be hours and minutes on a 24-hour clock, such as 09:30");

const Expression = z
  .string()
  .max(400)
  .transform((text) => text.trim().replace(/\s+/g, " "))
  .superRefine((text, context) => {
    const message = faultIn(text);
    if (message) context.addIssue({ code: "custom", message });
  });

export const Cadence = z.discriminatedUnion(
  "type",
  [
    z.strictObject({ type: z.literal("hourly"), minute: z.int().min(0).max(59).default(0) }),
    z.strictObject({ type: z.literal("daily"), time: Time }),
    z.strictObject({
      type: z.literal("weekly"),
      weekday: z.string().toLowerCase().pipe(z.enum(WEEKDAYS)).describe("monday to sunday."),
      time: Time,
    }),
    z.strictObject({ type: z.literal("cron"), expression: Expression }),
  ],
  'must be an object whose type is hourly, daily, weekly or cron, such as {"type": "daily", "time": "09:00"}',
);
export type Cadence = z.output<typeof Cadence>;

export const TimeZone = z
  .string()
  .max(64)
  .refine(isZone, "is not a known time zone. Use UTC or an IANA name, such as Europe/Paris");

export interface Timing {
  cadence: Cadence;
  timeZone: string;
}

/** The first slot that is later than `after`. */
export function nextSlot({ cadence, timeZone }: Timing, after: number): number {
  const slot = cronOf(expressionOf(cadence), timeZone).nextRun(new Date(after));
  if (!slot) throw new RangeError("the cadence has no more slots");
  return slot.getTime();
}

function expressionOf(cadence: Cadence): string {
  if (cadence.type === "cron") return cadence.expression;
  if (cadence.type === "hourly") return `${cadence.minute} * * * *`;
  const [hour, minute] = cadence.time.split(":");
  return `${minute} ${hour} * * ${cadence.type === "weekly" ? WEEKDAYS.indexOf(cadence.weekday) : "*"}`;
}

function cronOf(expression: string, zone: string): Cron {
  return new Cron(expression, {
    timezone: canonical(zone),
    mode: "5-part",
    // By croner's default rule, `30 2,14 * * *` would lose a run when clocks go on, and gain one when they go back.
    fixedTimeRule: "no-wildcard",
    // Takes `0/15`, as Quartz and its heirs write a step.
    sloppyRanges: true,
  });
}

/** croner keeps a formatter for every spelling of a zone that it is given, so it is given one. */
function canonical(timeZone: string): string {
  return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
}

function isZone(name: string): boolean {
  // Intl also takes abbreviations, and reads BST as Bangladesh's.
  if (!/^(UTC|\w+\/[\w/+-]+)$/i.test(name)) return false;
  try {
    return Boolean(canonical(name));
  } catch {
    return false;
  }
}

function faultIn(expression: string): string | null {
  if (NICKNAME.test(expression)) return null;
  const fields = expression.split(" ").length;
  if (fields !== 5) {
    const extra = fields > 5 ? ". Seconds and years are not taken" : "";
    return `must have five fields (minute, hour, day, month, weekday), and has ${fields}${extra}`;
  }
  // With a colon, croner would read it as one date.
  if (/[^\w *?,/#+-]/.test(expression)) return "has a character that cron does not use";
  try {
    // With no year field, an expression that fires once goes on firing, so any starting point will do.
    return cronOf(expression, "UTC").nextRun(new Date(0)) ? null : "never fires, since no date matches it";
  } catch (error) {
    return (error as Error).message.replace(/^CronPattern: |\.$/g, "");
  }
}
