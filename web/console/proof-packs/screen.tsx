import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice, Empty } from "../../ui/bits.tsx";
import { daysOf, today } from "../../ui/days.ts";
import { Form, textOf } from "../../ui/form.tsx";
import { Heading } from "../../ui/page.tsx";
import { usePlace } from "../../ui/router.ts";
import { DayFields, MonthField, monthIn } from "../statements/period.tsx";
import { Fetched } from "./fetched.tsx";
import type { Wanted } from "./pack.ts";

export function ProofPacks() {
  const { may } = useSession();
  const { query } = usePlace();
  const [month, setMonth] = useState(monthIn(query.get("month")));
  const [span, setSpan] = useState<"month" | "days">("month");
  // Each request is numbered, so that asking for the same days again fetches them again.
  const [asked, setAsked] = useState<{ wanted: Wanted; number: number } | null>(null);
  const hasStatement = may("read_account");
  function ask(fields: FormData) {
    const wanted =
      span === "days"
        ? { from: textOf(fields, "from"), to: textOf(fields, "to") }
        : { ...daysOf(month), month: hasStatement ? month : undefined };
    setAsked({ wanted, number: (asked?.number ?? 0) + 1 });
  }
  return (
    <>
      <Heading
        title="Proof packs"
        lead={`Every charge ${hasStatement ? "" : "to this key "}in some days, each with its receipt, for anyone to check offline.`}
      />
      <div class="card">
        <Form submit="Fetch and check" onSubmit={ask}>
          <Choice
            label="Period"
            options={{ month: hasStatement ? "A month, with its statement" : "A month", days: "Some days" }}
            value={span}
            onChange={setSpan}
          />
          <div class="row">
            {span === "month" ? (
              <MonthField month={month} onChange={setMonth} />
            ) : (
              <DayFields from={`${today().slice(0, 8)}01`} to={today()} />
            )}
          </div>
        </Form>
      </div>
      {asked ? (
        <Fetched key={asked.number} wanted={asked.wanted} onStop={() => setAsked(null)} />
      ) : (
        <Empty title="Each step of the check will show here">
          Receipts enter the public log each hour, so the newest may not be provable there yet.
        </Empty>
      )}
    </>
  );
}
