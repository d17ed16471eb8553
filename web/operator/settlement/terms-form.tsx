import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Choice } from "../../ui/bits.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Options } from "../../ui/fields.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";
import { EVERY, type Payee } from "./words.tsx";

export function TermsForm({ of, onClose }: { of?: Payee; onClose(): void }) {
  const { api } = useSession();
  const [kind, setKind] = useState(of?.kind ?? "provider");
  const [method, setMethod] = useState(of?.method ?? "invoice");
  const [every, setEvery] = useState(of?.every);
  const chosen = every ?? (method === "chain" ? "hour" : "month");

  async function save(fields: FormData) {
    const name = of?.name ?? textOf(fields, "name");
    const body = { method, wallet: textOf(fields, "wallet") || null, every: chosen };
    const royalty_bps = Math.round(Number(textOf(fields, "percent")) * 100);
    await (kind === "provider"
      ? api("PUT /admin/settlement/providers/{id}", { params: { id: name }, body })
      : api("PUT /admin/settlement/royalties/{model}", {
          params: { model: name },
          body: { ...body, royalty_bps },
        }));
    onClose();
  }

  return (
    <Dialog title={of ? `The terms of ${of.name}` : "Give terms"} onClose={onClose}>
      <Form submit={of?.ended ? "Save and resume" : "Save"} onSubmit={save} onCancel={onClose}>
        {!of && (
          <>
            <Choice
              label="Payee"
              options={{ provider: "A provider", royalty: "A model's creator" }}
              value={kind}
              onChange={setKind}
            />
            <Field label={kind === "provider" ? "Provider's id" : "Model's id"} hint="It earns from now on.">
              <input name="name" required maxLength={200} spellcheck={false} />
            </Field>
          </>
        )}
        {kind === "royalty" && (
          <Field
            label="Royalty, in percent"
            hint="Of what calls are charged. A new rate is only for later calls."
          >
            <input
              name="percent"
              type="number"
              required
              min="0.01"
              max="100"
              step="0.01"
              defaultValue={of?.royalty_bps ? of.royalty_bps / 100 : ""}
            />
          </Field>
        )}
        <Choice
          label="Paid"
          options={{ invoice: "By invoice", chain: "To a wallet" }}
          value={method}
          onChange={setMethod}
        />
        {method === "chain" && (
          <Field label="Wallet" hint="All that is not billed yet goes here too.">
            <input
              name="wallet"
              required
              placeholder="0x…"
              spellcheck={false}
              defaultValue={of?.wallet ?? ""}
            />
          </Field>
        )}
        <Field label="Billed">
          <select onChange={(event) => setEvery(event.currentTarget.value as Payee["every"])}>
            <Options of={EVERY} chosen={chosen} />
          </select>
        </Field>
      </Form>
    </Dialog>
  );
}
