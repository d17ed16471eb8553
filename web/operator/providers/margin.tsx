import { useSession } from "../../api/session.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { Field, Form } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { numberOf } from "./provider.ts";

export const BPS_IN_PERCENT = 100;

export function MarginDialog({ onClose }: { onClose(): void }) {
  const { api } = useSession();
  const settings = useLoad((signal) => api("GET /admin/settings", { signal }));
  return (
    <Dialog title="The margin" onClose={onClose}>
      <Loaded from={settings}>
        {({ data }) => (
          <Form
            submit="Save"
            onCancel={onClose}
            onSubmit={async (fields) => {
              await api("PUT /admin/settings", {
                body: { ...data, margin_bps: numberOf(fields, "margin", BPS_IN_PERCENT) },
              });
              onClose();
            }}
          >
            <Field
              label="Margin, in percent"
              hint="Added to every price, unless a provider has a margin of its own."
            >
              <input
                name="margin"
                type="number"
                min="0"
                step="0.01"
                required
                defaultValue={(data.margin_bps ?? 0) / BPS_IN_PERCENT}
              />
            </Field>
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
