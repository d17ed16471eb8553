// A rulebook's evaluator as docs/agents.md describes it, written for plainness and sharing no code with the real one.
// It keeps every event for ever, and looks through them all each time. Amounts are whole cents.

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

/** Length and grain. */
const WINDOWS = {
  minute: [MINUTE, SECOND],
  tenMinutes: [10 * MINUTE, 10 * SECOND],
  hour: [HOUR, MINUTE],
  day: [DAY, 10 * MINUTE],
  week: [7 * DAY, HOUR],
};

function within(events, window, now) {
  const [length, grain] = WINDOWS[window];
  const isLive = (event) =>
    events.some(({ at }) => Math.floor(at / grain) === Math.floor(event.at / grain) && now - at < length);
  return events.filter(isLive);
}

const total = (events) => events.reduce((sum, { cents }) => sum + cents, 0);
const cents = (usd) => (usd === undefined ? Infinity : Math.round(usd * 100));

export function isMatch(pattern, name) {
  const pieces = pattern.split("*").map((piece) => piece.replace(/\W/g, "\\$&"));
  return new RegExp(`^${pieces.join(".*")}$`, "i").test(name);
}

const isIn = (patterns, name) => patterns.some((pattern) => isMatch(pattern, name));
const isBarred = ({ allow = ["*"], deny = [] } = {}, name) => isIn(deny, name) || !isIn(allow, name);

const clocks = {};

export function isWorkTime({ time_zone: timeZone, days = DAYS, start, end }, now) {
  clocks[timeZone] ??= new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
  const [date, time] = clocks[timeZone].format(now).split(" ");
  const weekday = new Date(date).getUTCDay();
  const [today, yesterday] = [days.includes(DAYS[weekday]), days.includes(DAYS[(weekday + 6) % 7])];
  if (start < end) return today && start <= time && time < end;
  return (today && time >= start) || (yesterday && time < end);
}

/** `past` has the lists charges, calls, denials, actions, stops and resumptions, and `heldCents`. */
function multiplierOf({ autonomy }, past, now) {
  const { rungs = [], reset_on = ["denial", "stop"] } = autonomy ?? {};
  const dayOf = ({ at }) => Math.floor(at / DAY);
  const breaches = [
    ...(reset_on.includes("denial") ? past.denials : []),
    ...(reset_on.includes("stop") ? past.stops : []),
  ];
  const worked = new Set([...past.charges, ...past.actions].map(dayOf));
  const clean = [...worked].filter(
    (day) => day < dayOf({ at: now }) && breaches.every((one) => dayOf(one) < day),
  );
  return rungs.findLast(({ after_days }) => after_days <= clean.length)?.multiplier ?? 1;
}

function callFindings(rules, past, call, now, watched) {
  const { caps = {}, breakers = {} } = rules;
  const cap = (name) => cents(caps[`per_${name}_usd`]) * multiplierOf(rules, past, now);
  const isOver = (window) =>
    total(within(past.charges, window, now)) + past.heldCents + call.cents > cap(window);
  const lastHour = watched(past.calls).filter(({ at }) => now - at < HOUR);
  const models = new Set([...lastHour.map(({ model }) => model), call.models[0]]);
  const deny = {
    model_not_allowed: call.models.some((model) => isBarred(rules.models, model)),
    lane_not_allowed: rules.lanes?.includes(call.lane) === false,
    tool_not_allowed: call.tools.some((tool) => isBarred(rules.tools, tool)),
    output_over_cap: call.outputTokens > caps.max_output_tokens,
    request_over_cap: call.cents > cap("request"),
    hour_over_cap: isOver("hour"),
    day_over_cap: isOver("day"),
    week_over_cap: isOver("week"),
    "breaker:spend_per_minute_usd":
      total(within(watched(past.charges), "minute", now)) > cents(breakers.spend_per_minute_usd),
    "breaker:requests_per_minute":
      within(watched(past.calls), "minute", now).length + 1 > breakers.requests_per_minute,
    "breaker:models_per_hour": models.size > breakers.models_per_hour,
  };
  return { deny, ask: { above_approval_amount: call.cents > cents(rules.approval?.above_usd) } };
}

function actionFindings({ actions: rules = {} }, past, action, now) {
  const { name, target } = action;
  const deny = {
    action_not_allowed: isBarred(rules, name),
    target_not_allowed: target === null ? Boolean(rules.targets?.allow) : isBarred(rules.targets, target),
    action_over_cap: action.cents > cents(rules.per_action_usd),
    actions_day_over_cap: total(within(past.actions, "day", now)) + action.cents > cents(rules.per_day_usd),
    actions_hour_over_cap: within(past.actions, "hour", now).length + 1 > rules.per_hour,
  };
  const ask = {
    action_needs_approval: isIn(rules.ask ?? [], name),
    above_approval_amount: action.cents > cents(rules.ask_above_usd),
  };
  return { deny, ask };
}

/** Gives the decision, with its reasons' codes in alphabetical order. Each event has the `step` that made it. */
export function referenceVerdict(rules, past, intent, now) {
  const watched = (events) =>
    events.filter(({ step }) => past.resumptions.every((resumed) => resumed.step < step));
  const found = intent.models
    ? callFindings(rules, past, intent, now, watched)
    : actionFindings(rules, past, intent, now);
  if (rules.work_hours)
    found[rules.work_hours.outside === "ask" ? "ask" : "deny"].outside_work_hours = !isWorkTime(
      rules.work_hours,
      now,
    );
  const [deny, ask] = [found.deny, found.ask].map((all) => Object.keys(all).filter((code) => all[code]));
  if (deny.length === 0) return { decision: ask.length > 0 ? "ask" : "allow", codes: ask.sort() };
  const denials = within(watched(past.denials), "tenMinutes", now).length + 1;
  if (denials > rules.breakers?.denials_per_10_minutes) deny.push("breaker:denials_per_10_minutes");
  return { decision: "deny", codes: deny.sort() };
}
