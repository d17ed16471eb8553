import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Section, Stat } from "../../ui/bits.tsx";
import { daysOf, monthName, monthsBackTo, shiftedMonth, thisMonth } from "../../ui/days.ts";
import { download } from "../../ui/download.ts";
import { Options } from "../../ui/fields.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { compact, count, plural, usd } from "../../ui/format.ts";
import { Loaded, Pager, useLoad, usePaged } from "../../ui/load.tsx";
import { Table } from "../../ui/table.tsx";

const ROUTE = "GET /admin/settlement/totals";
const [MONTHS, ROWS, LARGEST_PAGE] = [24, 20, 1000];

/** By YYYY-MM, newest first. */
function recentMonths(): Record<string, string> {
  const months = monthsBackTo(shiftedMonth(thisMonth(), 1 - MONTHS));
  return Object.fromEntries(months.map((month) => [month, monthName(month)]));
}

export function Totals() {
  const { api } = useSession();
  const [month, setMonth] = useState(thisMonth);
  const period = daysOf(month);
  const read = (limit: number, cursor: string | undefined, signal: AbortSignal) =>
    api(ROUTE, { query: { ...period, by: "period", limit, cursor }, signal });
  const sums = useLoad(async (signal) => (await read(1, undefined, signal)).total, [month]);
  const rows = usePaged((cursor, signal) => read(ROWS, cursor, signal), [month]);

  async function saveHours() {
    const pages: Blob[] = [];
    let cursor = "";
    do {
      const reply = await api.raw(ROUTE, {
        query: { ...period, format: "csv", limit: LARGEST_PAGE, cursor },
      });
      pages.push(await reply.blob());
      cursor = reply.headers.get("x-next-cursor") ?? "";
    } while (cursor);
    download(`settlement-${month}.csv`, new Blob(pages, { type: "text/csv" }));
  }
  const actions = (
    <>
      <select aria-label="Month, in UTC" onChange={(event) => setMonth(event.currentTarget.value)}>
        <Options of={recentMonths()} chosen={month} />
      </select>
      <ActionButton onClick={saveHours}>Hours as CSV</ActionButton>
    </>
  );

  return (
    <Section title="Totals" actions={actions}>
      <Loaded from={sums}>
        {(total) => (
          <div class="stats">
            <Stat
              label="Charged"
              note={`${plural(total.calls, "call")}, ${usd(total.refunded_usd)} refunded`}
            >
              {usd(total.charged_usd)}
            </Stat>
            <Stat label="Cost" note={`${usd(total.owed_usd)} of it under terms`}>
              {usd(total.cost_usd)}
            </Stat>
            <Stat label="Royalties">{usd(total.royalty_usd)}</Stat>
            <Stat label="Margin">{usd(total.margin_usd)}</Stat>
          </div>
        )}
      </Loaded>
      <Loaded from={rows}>
        {(page) => (
          <Table
            label="Totals"
            rows={page}
            keyOf={({ provider, model }) => `${provider} ${model}`}
            empty={<Empty title="No call was served in this month" />}
            columns={[
              {
                title: "Model",
                cell: ({ provider, model }) => (
                  <>
                    {model}
                    <small>{provider}</small>
                  </>
                ),
              },
              { title: "Calls", kind: "number", cell: (row) => count(row.calls) },
              {
                title: "Tokens",
                kind: "number",
                cell: (row) => compact(row.prompt_tokens + row.completion_tokens),
              },
              { title: "Charged", kind: "number", cell: (row) => usd(row.charged_usd) },
              { title: "Refunded", kind: "number", cell: (row) => usd(row.refunded_usd) },
              { title: "Cost", kind: "number", cell: (row) => usd(row.cost_usd) },
              { title: "Royalty", kind: "number", cell: (row) => usd(row.royalty_usd) },
              { title: "Margin", kind: "number", cell: (row) => usd(row.margin_usd) },
            ]}
          />
        )}
      </Loaded>
      <Pager of={rows} />
    </Section>
  );
}
