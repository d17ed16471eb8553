import type { DataOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Form, textOf } from "../../ui/form.tsx";

type Business = DataOf<"GET /api/v1/business-details">;

export function BusinessDialog({
  of,
  onChanged,
  onClose,
}: {
  of: Business;
  onChanged(): void;
  onClose(): void;
}) {
  const { api } = useSession();
  async function save(fields: FormData) {
    const names = ["name", "address", "tax_id", "reference"];
    const body = Object.fromEntries(names.map((name) => [name, textOf(fields, name)]));
    await api("PUT /api/v1/business-details", { body });
    onChanged();
    onClose();
  }
  return (
    <Dialog title="Business details" onClose={onClose}>
      <Form submit="Save" onSubmit={save} onCancel={onClose}>
        <p class="faint small">
          They go on every month's statement, past ones too. Empty all four to delete them.
        </p>
        <Field label="Name">
          <input name="name" maxLength={200} autocomplete="organization" defaultValue={of?.name ?? ""} />
        </Field>
        <Field label="Address">
          <textarea name="address" rows={4} maxLength={1000} defaultValue={of?.address ?? ""} />
        </Field>
        <div class="fields">
          <Field label="Tax id">
            <input name="tax_id" maxLength={200} defaultValue={of?.tax_id ?? ""} />
          </Field>
          <Field label="Reference" hint="Such as an order number.">
            <input name="reference" maxLength={200} defaultValue={of?.reference ?? ""} />
          </Field>
        </div>
      </Form>
    </Dialog>
  );
}
