import { useState } from "preact/hooks";
import type { BodyOf, DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { DOLLARS, dollarsOf, numberOf, Options, SuggestingField, TimeZoneField } from "../../ui/fields.tsx";
import { Field, textOf } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { SettingsForm } from "../../ui/settings-form.tsx";
import { EndsWithSignIn } from "../../wallet/ends-with-sign-in.tsx";
import { allKeys, type Key } from "../keys/key.ts";
import { type Schedule, WEEKDAYS } from "./schedule.tsx";

type Whole = DataOf<"GET /api/v1/schedules/{id}">;
type Cadence = BodyOf<"POST /api/v1/schedules">["cadence"];
type Settings = ReturnType<typeof readSchedule>;

const REPEATS = { hourly: "Each hour", daily: "Each day", weekly: "Each week", cron: "By cron" };

function readCadence(fields: FormData): Cadence {
  const [type, time] = [textOf(fields, "type"), textOf(fields, "time")];
  if (type === "hourly") return { type, minute: numberOf(fields, "minute") ?? 0 };
  if (type === "weekly") return { type, weekday: textOf(fields, "weekday"), time };
  if (type === "cron") return { type, expression: textOf(fields, "expression") };
  return { type: "daily", time };
}

function readSchedule(fields: FormData) {
  return {
    name: textOf(fields, "name"),
    prompt: String(fields.get("prompt")),
    model: textOf(fields, "model"),
    key_hash: textOf(fields, "key_hash"),
    max_cost_usd: dollarsOf(fields, "max_cost_usd"),
    max_tokens: numberOf(fields, "max_tokens"),
    cadence: readCadence(fields),
    time_zone: textOf(fields, "time_zone"),
  };
}

/** Edits `of`, or without it makes a schedule. */
export function ScheduleDialog({
  of,
  onSaved,
  onClose,
}: {
  of?: Whole;
  onSaved(id: string): void;
  onClose(): void;
}) {
  const { api } = useSession();
  const keys = useLoad((signal) => allKeys(api, signal));
  async function save(settings: Settings, changes: Partial<Settings>) {
    // Even with no change, a save puts the schedule under this key's authority.
    const { data } = await (of
      ? api("PATCH /api/v1/schedules/{id}", { params: { id: of.id }, body: changes })
      : api("POST /api/v1/schedules", { body: settings }));
    onClose();
    onSaved(data.id);
  }
  // It opens with its fields in it, so that the first of them gets the focus.
  if (keys.value === undefined && keys.error === undefined) return null;
  return (
    <Dialog title={of ? "Edit schedule" : "New schedule"} isWide onClose={onClose}>
      <Loaded from={keys}>
        {(all) => (
          <SettingsForm submit="Save" read={readSchedule} onSubmit={save} onCancel={onClose}>
            <EndsWithSignIn what="A schedule that you save" />
            <Field label="Name">
              <input name="name" required maxLength={100} autocomplete="off" defaultValue={of?.name} />
            </Field>
            <Field
              label="Prompt"
              hint="Kept sealed, with the last ten replies, until you delete the schedule. The operator can open them."
            >
              <textarea name="prompt" required rows={5} defaultValue={of?.prompt} />
            </Field>
            <CallFields of={of} keys={all} />
            <TimeFields of={of} />
          </SettingsForm>
        )}
      </Loaded>
    </Dialog>
  );
}

function CallFields({ of, keys }: { of?: Schedule; keys: Key[] }) {
  const { api, key: own } = useSession();
  const models = useLoad(async (signal) =>
    (await api("GET /api/v1/models", { signal })).data.map(({ id }) => id),
  );
  const chosen = of?.key_hash ?? own?.hash ?? "";
  const payers = { [chosen]: own?.browser && chosen === own.hash ? "This sign-in" : "A deleted key" };
  for (const { hash, name, scope } of keys) if (scope !== "read" || hash === chosen) payers[hash] = name;
  return (
    <div class="fields">
      <SuggestingField label="Model" name="model" value={of?.model} among={models.value ?? []} />
      <Field label="Paying key">
        <select name="key_hash">
          <Options of={payers} chosen={chosen} />
        </select>
      </Field>
      <Field label="Ceiling in USD" hint="The most that a run may cost.">
        <input name="max_cost_usd" required {...DOLLARS} defaultValue={of?.max_cost_usd ?? "0.05"} />
      </Field>
      <Field label="Most tokens in a reply">
        <input
          name="max_tokens"
          type="number"
          min={1}
          placeholder="As many as fit"
          defaultValue={`${of?.max_tokens ?? ""}`}
        />
      </Field>
    </div>
  );
}

function TimeFields({ of }: { of?: Schedule }) {
  const was: { minute?: number; time?: string; weekday?: string; expression?: string } = of?.cadence ?? {};
  const [type, setType] = useState<string>(of?.cadence.type ?? "daily");
  return (
    <div class="fields">
      <Field label="Repeat">
        <select name="type" onChange={(event) => setType(event.currentTarget.value)}>
          <Options of={REPEATS} chosen={type} />
        </select>
      </Field>
      {type === "hourly" && (
        <Field label="At minute">
          <input name="minute" type="number" required min={0} max={59} defaultValue={`${was.minute ?? 0}`} />
        </Field>
      )}
      {type === "weekly" && (
        <Field label="Weekday">
          <select name="weekday">
            <Options of={WEEKDAYS} chosen={was.weekday} />
          </select>
        </Field>
      )}
      {(type === "daily" || type === "weekly") && (
        <Field label="Time of day">
          <input name="time" type="time" required defaultValue={was.time?.padStart(5, "0") ?? "09:00"} />
        </Field>
      )}
      {type === "cron" && (
        <Field label="Expression" hint="Minute, hour, day, month, weekday.">
          <input
            name="expression"
            required
            placeholder="*/15 9-17 * * MON-FRI"
            defaultValue={was.expression}
          />
        </Field>
      )}
      <TimeZoneField value={of?.time_zone} />
    </div>
  );
}
