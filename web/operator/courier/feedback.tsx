import { useState } from "preact/hooks";
import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Empty, Section, Stat } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Options, optionsOf } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { count, plural } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { Searchable } from "../searchable.tsx";

type Report = DataOf<"GET /admin/courier/feedback">;
type Group = Report["groups"][number];

const nameOf = ({ kind, binding, agent, alert_name }: Group) => `${kind} ${binding} ${agent} ${alert_name}`;

const COLUMNS: Column<Group>[] = [
  {
    title: "What",
    cell: ({ kind, alert_name }) => (
      <span class="courier-address">{kind === "answer" ? "Answers" : alert_name || "Unnamed alerts"}</span>
    ),
  },
  { title: "Binding", cell: ({ binding }) => binding },
  { title: "Agent", cell: ({ agent }) => <span class="courier-address">{agent}</span> },
  { title: "Rated", kind: "number", cell: ({ rated }) => count(rated) },
  { title: "Useful", kind: "number", cell: ({ useful }) => count(useful) },
  { title: "Votes", kind: "number", cell: ({ votes }) => count(votes) },
];

export function Feedback({ bindings }: { bindings: string[] }) {
  const { api } = useSession();
  const [query, setQuery] = useState({ binding: "", from: "", to: "" });
  const [isErasing, setErasing] = useState(false);
  const [erased, setErased] = useState<number | null>(null);
  const report = useLoad(
    async (signal) => (await api("GET /admin/courier/feedback", { query, signal })).data,
    [query],
  );
  // A year that is half typed, such as 0020, is not valid yet.
  const setter =
    (name: keyof typeof query) =>
    ({ currentTarget }: { currentTarget: HTMLInputElement | HTMLSelectElement }) =>
      currentTarget.validity.valid && setQuery({ ...query, [name]: currentTarget.value });
  async function erase(fields: FormData) {
    const params = { user_id: textOf(fields, "user_id") };
    setErased((await api("DELETE /admin/courier/feedback/{user_id}", { params })).data.erased);
    setErasing(false);
    report.reload();
  }
  const eraser = (
    <button type="button" onClick={() => setErasing(true)}>
      Erase a person's votes
    </button>
  );
  return (
    <Section title="Feedback" actions={eraser}>
      {erased !== null && (
        <p class="note" role="status">
          Erased {plural(erased, "vote")}.
        </p>
      )}
      <div class="fields">
        <Field label="Of the binding">
          <select onChange={setter("binding")}>
            <Options of={{ "": "Any", ...optionsOf(bindings) }} chosen={query.binding} />
          </select>
        </Field>
        <Field label="From, in UTC">
          <input type="date" min="2000-01-01" max="2999-12-31" onChange={setter("from")} />
        </Field>
        <Field label="Before, in UTC">
          <input type="date" min="2000-01-01" max="2999-12-31" onChange={setter("to")} />
        </Field>
      </div>
      <Loaded from={report}>{(value) => <Scores of={value} />}</Loaded>
      {isErasing && (
        <Dialog title="Erase a person's votes" onClose={() => setErasing(false)}>
          <Form submit="Erase them" isDangerous onSubmit={erase} onCancel={() => setErasing(false)}>
            <Field label="Their Slack id" hint="All their votes go for good, in every channel.">
              <input name="user_id" required placeholder="U0123ABCD" spellcheck={false} />
            </Field>
          </Form>
        </Dialog>
      )}
    </Section>
  );
}

function Scores({ of: { investigations, answers, groups } }: { of: Report }) {
  if (groups.length === 0)
    return <Empty title="No votes">People vote with the buttons under an answer.</Empty>;
  const stat = (label: string, { rated, useful, votes }: Report["answers"]) => (
    <Stat label={label} note={`By the majority of ${plural(votes, "vote")}. A tie is not useful.`}>
      {count(useful)} of {count(rated)}
    </Stat>
  );
  return (
    <>
      <div class="stats">
        {stat("Useful investigations", investigations)}
        {stat("Useful answers", answers)}
      </div>
      <Searchable label="Find an alert or an agent" rows={groups} textOf={nameOf}>
        {(rows) => <Table label="Ratings" rows={rows} keyOf={nameOf} columns={COLUMNS} />}
      </Searchable>
    </>
  );
}
