// Times every guardrail at once, on a request and on an answer that comes four characters at a time.
import { Guardrails } from "../../core/guardrails/guardrails.ts";
import { Screen } from "../../core/guardrails/screen.ts";
import { TextRun } from "../../core/guardrails/text-run.ts";

const all = { personal_data: "redact", secrets: "redact", denied_phrases: "redact" };
const denied_phrases = Array.from({ length: 50 }, (_, serial) => `project heron ${serial}`);
const guardrails = Guardrails.parse({ input: all, output: all, denied_phrases });

const PROSE = "The ship left at 9:30, with 12 crates of tea and a letter for the harbour master.\n";
/** Each makes some rule look again, or hold on. */
const AWKWARD = [
  "a",
  " ",
  "1 ",
  "a@",
  "a.",
  "+1 ",
  "GB82 ",
  "key=",
  'key: "\n',
  "name: x\n",
  "project ",
  "\u200b",
  "中",
  "- ",
];

const WAYS = {
  request: (text) => new Screen(guardrails, "input").text(text),
  stream(text) {
    const run = new TextRun(new Screen(guardrails, "output"));
    for (let at = 0; at < text.length; at += 4) run.push(text.slice(at, at + 4));
    run.end();
  },
};

function bestMs(read, unit, chars) {
  const text = unit.repeat(chars / unit.length);
  const times = [1, 2, 3].map(() => {
    const { user, system } = process.cpuUsage();
    read(text);
    const spent = process.cpuUsage({ user, system });
    return (spent.user + spent.system) / 1000;
  });
  return Math.round(Math.min(...times));
}

const rows = [PROSE, ...AWKWARD].map((unit) => ({
  text: JSON.stringify(unit.slice(0, 12)),
  ...Object.fromEntries(
    Object.entries(WAYS).flatMap(([way, read]) => [
      [`${way}, 100 K`, bestMs(read, unit, 100_000)],
      [`${way}, 400 K`, bestMs(read, unit, 400_000)],
    ]),
  ),
}));
console.table(rows);
