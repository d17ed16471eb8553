import { useState } from "preact/hooks";
import type { BodyOf, ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { DOLLARS, dollarsOf, Options } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import type { Key } from "../keys/key.ts";

export type Alert = ItemOf<"GET /api/v1/spend/alerts">;
type Window = NonNullable<Alert["window"]>;

export interface Subjects {
  keys: Key[];
  teams: ItemOf<"GET /api/v1/teams">[];
}

const KINDS: Record<Alert["kind"], string> = {
  threshold: "Spending reaches an amount",
  budget_pct: "A share of a budget is used",
  anomaly: "A day's spending is unusual",
  low_balance: "The balance runs low",
};
const WINDOWS: Record<Window, string> = { day: "A day", week: "A week", month: "A month" };

function readAlert(kind: Alert["kind"], fields: FormData): BodyOf<"POST /api/v1/spend/alerts"> {
  const [amount, level, subject] = [
    dollarsOf(fields, "amount"),
    Number(fields.get("level")),
    textOf(fields, "subject"),
  ];
  if (kind === "low_balance") return { kind, threshold_usd: amount };
  const about = subject && (subject.startsWith("team_") ? { team_id: subject } : { key_hash: subject });
  if (kind === "budget_pct") return { kind, pct: level, ...about };
  if (kind === "anomaly") return { kind, multiplier: level, min_usd: amount, ...about };
  return { kind, window: textOf(fields, "window") as Window, threshold_usd: amount, ...about };
}

/** Edits `of`, or without it makes an alert. */
export function AlertDialog(props: { of?: Alert; subjects: Subjects; onSaved(): void; onClose(): void }) {
  const { of, subjects, onClose } = props;
  const { api } = useSession();
  const [kind, setKind] = useState(of?.kind ?? "threshold");
  async function save(fields: FormData) {
    const body = readAlert(kind, fields);
    const { kind: _fixed, ...levels } = body;
    await (of
      ? api("PATCH /api/v1/spend/alerts/{id}", { params: { id: of.id }, body: levels })
      : api("POST /api/v1/spend/alerts", { body }));
    onClose();
    props.onSaved();
  }
  const choices = {
    "": kind === "budget_pct" ? "Every key and team" : "The account",
    ...Object.fromEntries(subjects.teams.map(({ id, name }) => [id, `Team: ${name}`])),
    ...Object.fromEntries(
      subjects.keys.flatMap(({ hash, name, replaced_by }) => (replaced_by ? [] : [[hash, `Key: ${name}`]])),
    ),
  };
  return (
    <Dialog title={of ? "Edit alert" : "New alert"} onClose={onClose}>
      <Form submit={of ? "Save" : "Create alert"} onSubmit={save} onCancel={onClose}>
        {!of && (
          <Field label="Tell me when">
            <select onChange={(event) => setKind(event.currentTarget.value as Alert["kind"])}>
              <Options of={KINDS} chosen={kind} />
            </select>
          </Field>
        )}
        {!of && kind !== "low_balance" && (
          <Field label="For">
            <select name="subject">
              <Options of={choices} />
            </select>
          </Field>
        )}
        <Levels key={kind} kind={kind} of={of} />
      </Form>
    </Dialog>
  );
}

function Levels({ kind, of }: { kind: Alert["kind"]; of?: Alert }) {
  const amount = (label: string, value?: string | null) => (
    <Field label={label}>
      <input name="amount" required defaultValue={value ?? ""} {...DOLLARS} />
    </Field>
  );
  return (
    <div class="fields">
      {kind === "low_balance" && amount("Below, in dollars", of?.threshold_usd)}
      {kind === "threshold" && (
        <>
          {amount("Dollars", of?.threshold_usd)}
          <Field label="In" hint="By UTC. Weeks begin on Monday.">
            <select name="window">
              <Options of={WINDOWS} chosen={of?.window ?? "day"} />
            </select>
          </Field>
        </>
      )}
      {kind === "budget_pct" && (
        <Field label="Percent used">
          <input name="level" type="number" required min={1} max={100} defaultValue={of?.pct ?? 80} />
        </Field>
      )}
      {kind === "anomaly" && (
        <>
          <Field label="Times a usual day" hint="The average of the seven before.">
            <input
              name="level"
              type="number"
              required
              min={1.1}
              max={1000}
              step={0.01}
              defaultValue={of?.multiplier ?? 3}
            />
          </Field>
          {amount("And at least, in dollars", of?.min_usd ?? "1")}
        </>
      )}
    </div>
  );
}
