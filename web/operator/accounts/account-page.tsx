import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice, Section, Stat } from "../../ui/bits.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { exactUsd, usd } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { NewSecret } from "../../ui/new-secret.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";

const KINDS = { credits: "Add credit", adjustments: "Correct the balance" };

export function AccountPage({ id }: { id: string }) {
  const { api } = useSession();
  const account = useLoad(
    async (signal) => (await api("GET /admin/accounts/{id}", { params: { id }, signal })).data,
  );
  const [isIssuing, setIssuing] = useState(false);

  async function issue(fields: FormData) {
    const body = { name: textOf(fields, "name"), scope: "account" as const };
    return (await api("POST /admin/accounts/{id}/keys", { params: { id }, body })).key;
  }
  const lead = (
    <>
      <a href={hrefOf(["accounts"])}>All accounts</a> · <code>{id}</code>
    </>
  );
  return (
    <>
      <Heading title={account.value?.name ?? "Account"} lead={lead}>
        {account.value && (
          <button type="button" onClick={() => setIssuing(true)}>
            Issue a management key
          </button>
        )}
      </Heading>
      <Loaded from={account}>
        {({ balance_usd, held_usd, usage_pico }) => (
          <>
            <div class="stats">
              <Stat label="Balance" note={`Exactly ${exactUsd(balance_usd)}`}>
                {usd(balance_usd)}
              </Stat>
              <Stat label="Held" note="By calls in progress">
                {usd(held_usd)}
              </Stat>
              <Stat label="Spent" note="Since it was opened">
                {usd(BigInt(usage_pico))}
              </Stat>
            </div>
            <Movement id={id} onMoved={account.reload} />
          </>
        )}
      </Loaded>
      {isIssuing && (
        <NewSecret
          title="Issue a management key"
          submit="Issue it"
          label="The key"
          make={issue}
          onClose={() => setIssuing(false)}
        >
          <Field
            label="Name"
            hint="For an owner who has lost theirs. The account's audit log shows that you issued it."
          >
            <input name="name" required maxLength={100} />
          </Field>
        </NewSecret>
      )}
    </>
  );
}

function Movement({ id, onMoved }: { id: string; onMoved(): void }) {
  const { api } = useSession();
  const [kind, setKind] = useState<keyof typeof KINDS>("credits");
  const [outcome, setOutcome] = useState<{ applied: boolean; balance_usd: string } | null>(null);
  async function move(fields: FormData) {
    setOutcome(null);
    const body = { amount_usd: textOf(fields, "amount"), reference: textOf(fields, "reference") };
    setOutcome((await api(`POST /admin/accounts/{id}/${kind}`, { params: { id }, body })).data);
    onMoved();
  }
  return (
    <Section title="Credit">
      <div class="card form">
        <Choice label="Kind of movement" options={KINDS} value={kind} onChange={setKind} />
        <Form submit={KINDS[kind]} onSubmit={move}>
          <div class="fields">
            <Field
              label="Amount, in dollars"
              hint={kind === "adjustments" && "With a minus sign to take it away."}
            >
              <input name="amount" required autocomplete="off" />
            </Field>
            <Field label="Reference" hint="Such as an invoice number. Each is applied only once.">
              <input name="reference" required maxLength={200} autocomplete="off" />
            </Field>
          </div>
        </Form>
        {outcome && (
          <p class={`note ${outcome.applied ? "good" : "warn"}`} role="status">
            {outcome.applied ? "Done." : "That reference was applied before, so nothing changed."} The balance
            is {exactUsd(outcome.balance_usd)}.
          </p>
        )}
      </div>
    </Section>
  );
}
