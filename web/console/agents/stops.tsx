import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { numberOf } from "../../ui/fields.tsx";
import { ActionButton, Field, Form, textOf } from "../../ui/form.tsx";
import type { Agent, Powers } from "./agent.ts";
import { stopInWords } from "./standing.tsx";

const SPANS = [
  ["", "Until it is resumed"],
  ["15", "15 minutes"],
  ["60", "1 hour"],
  ["480", "8 hours"],
  ["1440", "24 hours"],
  ["10080", "7 days"],
];

interface StopDialogProps {
  title: string;
  submit: string;
  onStop(order: { minutes?: number; reason: string | null }): Promise<unknown>;
  onClose(): void;
  children: ComponentChildren;
}

export function StopDialog({ title, submit, onStop, onClose, children }: StopDialogProps) {
  async function stop(fields: FormData) {
    const minutes = numberOf(fields, "minutes") ?? undefined;
    await onStop({ minutes, reason: textOf(fields, "reason") || null });
    onClose();
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <Form submit={submit} isDangerous onSubmit={stop} onCancel={onClose}>
        <p>{children}</p>
        <Field label="For how long">
          <select name="minutes">
            {SPANS.map(([minutes, words]) => (
              <option key={minutes} value={minutes}>
                {words}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Reason" hint="Optional. The agent is not shown it.">
          <input name="reason" maxLength={160} />
        </Field>
      </Form>
    </Dialog>
  );
}

interface SwitchProps {
  of: Agent;
  powers: Powers;
  class?: string;
  onChanged(): void;
}

/** One button that stops or resumes, so that the keyboard keeps its place. */
export function StopSwitch({ of: agent, powers, class: look, onChanged }: SwitchProps) {
  const { api } = useSession();
  const [asking, setAsking] = useState<"stop" | "resume" | null>(null);
  const { name, stop } = agent;
  const params = { key_hash: agent.key_hash };
  const verb = stop ? "Resume" : "Stop";
  const resume = () => api("POST /api/v1/agents/{key_hash}/resume", { params }).then(onChanged);
  // A breaker can trip, and turn Stop into Resume, just as the owner reaches for it.
  const press = () => (stop?.cause === "owner" ? resume() : setAsking(stop ? "resume" : "stop"));
  return (
    <>
      {stop?.until && powers.mayStop && (
        <ActionButton class={look} label={`Lengthen the stop of ${name}`} onClick={() => setAsking("stop")}>
          Lengthen
        </ActionButton>
      )}
      {(stop ? powers.mayRule : powers.mayStop) && (
        <ActionButton class={look} label={`${verb} ${name}`} onClick={press}>
          {verb}
        </ActionButton>
      )}
      {asking === "resume" && stop && (
        <Confirm
          title={`Resume ${name}?`}
          action="Resume it"
          onConfirm={resume}
          onClose={() => setAsking(null)}
        >
          {stopInWords(stop)} Its rulebook did that, so see that the cause has gone. Its breakers will count
          afresh.
        </Confirm>
      )}
      {asking === "stop" && (
        <StopDialog
          title={`Stop ${name}`}
          submit="Stop it"
          onStop={(body) => api("POST /api/v1/agents/{key_hash}/kill", { params, body }).then(onChanged)}
          onClose={() => setAsking(null)}
        >
          Its calls and its sessions' are refused from the next one, and their streams end within five
          seconds.
          {stop && " The time counts from now, and cannot shorten the stop that it has."}
        </StopDialog>
      )}
    </>
  );
}
