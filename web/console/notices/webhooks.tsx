import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf, usePlace } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { useKinds } from "./types.tsx";
import { NewWebhook } from "./webhook-form.tsx";
import { eventsInWords, State, WebhookPage } from "./webhook-page.tsx";

export function Webhooks() {
  const [, id] = usePlace().path;
  return id ? <WebhookPage key={id} id={id} /> : <WebhookList />;
}

function WebhookList() {
  const { api } = useSession();
  const kinds = useKinds().value ?? [];
  const webhooks = useLoad(async (signal) => (await api("GET /api/v1/webhooks", { signal })).data);
  const [isCreating, setCreating] = useState(false);
  function close() {
    setCreating(false);
    webhooks.reload();
  }
  return (
    <>
      <Heading
        title="Webhooks"
        lead="Have notices posted to your own servers. They carry references, and never content."
      >
        <button type="button" class="primary" onClick={() => setCreating(true)}>
          New webhook
        </button>
      </Heading>
      <Loaded from={webhooks}>
        {(rows) => (
          <Table
            label="Webhooks"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No webhooks">Any Standard Webhooks library can check their signatures.</Empty>
            }
            columns={[
              {
                title: "Webhook",
                cell: ({ id, name, origin }) => (
                  <>
                    <a href={hrefOf(["webhooks", id])}>{name ?? origin}</a>
                    {name && <small>{origin}</small>}
                  </>
                ),
              },
              { title: "State", cell: (webhook) => <State of={webhook} /> },
              { title: "Is sent", cell: (webhook) => eventsInWords(webhook, kinds) },
              { title: "Created", cell: ({ created_at }) => moment(created_at) },
            ]}
          />
        )}
      </Loaded>
      {isCreating && <NewWebhook kinds={kinds} onClose={close} />}
    </>
  );
}
