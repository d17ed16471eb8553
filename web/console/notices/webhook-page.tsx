import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Facts } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf } from "../../ui/router.ts";
import { Deliveries } from "./deliveries.tsx";
import { type Kind, useKinds } from "./types.tsx";
import { EditWebhook, RotateSecret, type Webhook } from "./webhook-form.tsx";

export function State({ of: { enabled } }: { of: Webhook }) {
  return enabled ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>;
}

export function eventsInWords({ events }: Webhook, kinds: Kind[]): string {
  const titleOf = (type: string) => kinds.find((kind) => kind.type === type)?.title ?? type;
  return events?.map(titleOf).join(", ") ?? "Every type that is switched on";
}

export function WebhookPage({ id }: { id: string }) {
  const { api } = useSession();
  const params = { id };
  const kinds = useKinds().value;
  const load = useLoad(async (signal) => (await api("GET /api/v1/webhooks/{id}", { params, signal })).data);
  const webhook = load.value;
  const [dialog, setDialog] = useState<"edit" | "rotate" | "delete" | null>(null);
  function close() {
    setDialog(null);
    load.reload();
  }
  const turn = (enabled: boolean) =>
    api("PATCH /api/v1/webhooks/{id}", { params, body: { enabled } }).then(load.reload);
  const remove = () =>
    api("DELETE /api/v1/webhooks/{id}", { params }).then(() => go(hrefOf(["webhooks"]), { replace: true }));

  return (
    <>
      <a class="small" href={hrefOf(["webhooks"])}>
        ← All webhooks
      </a>
      <Heading title={webhook?.name ?? "Webhook"} lead={webhook && <State of={webhook} />}>
        {webhook && (
          <>
            <ActionButton onClick={() => setDialog("edit")}>Edit</ActionButton>
            <ActionButton onClick={() => setDialog("rotate")}>Rotate secret</ActionButton>
            <ActionButton onClick={() => turn(!webhook.enabled)}>
              {webhook.enabled ? "Switch off" : "Switch on"}
            </ActionButton>
            <ActionButton onClick={() => setDialog("delete")}>Delete</ActionButton>
          </>
        )}
      </Heading>
      <Loaded from={load}>
        {(webhook) => (
          <>
            <div class="card">
              <Facts
                of={{
                  Host: webhook.origin,
                  "Is sent": eventsInWords(webhook, kinds ?? []),
                  "Old secret signs until":
                    webhook.old_secret_expires_at && moment(webhook.old_secret_expires_at),
                }}
              />
            </div>
            <Deliveries of={webhook} kinds={kinds ?? []} />
            {dialog === "edit" && kinds && <EditWebhook of={webhook} kinds={kinds} onClose={close} />}
            {dialog === "rotate" && <RotateSecret of={webhook} onClose={close} />}
          </>
        )}
      </Loaded>
      {dialog === "delete" && (
        <Confirm
          title="Delete this webhook?"
          action="Delete webhook"
          onConfirm={remove}
          onClose={() => setDialog(null)}
        >
          Nothing more is sent to it, and the record of its deliveries is erased.
        </Confirm>
      )}
    </>
  );
}
