import { type DataOf, publicApi } from "../api/client.ts";
import { Facts } from "../ui/bits.tsx";
import { CopyButton } from "../ui/code.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { duration, perMillion, plural, words } from "../ui/format.ts";
import { Loaded, useLoad } from "../ui/load.tsx";
import { Table } from "../ui/table.tsx";
import { Health, Lanes } from "./badges.tsx";
import { factsOf } from "./facts.ts";
import { canChat, type Model } from "./filter.ts";

type Endpoint = DataOf<"GET /api/v1/models/{model}/endpoints">["endpoints"][number];

export function Details({ model, onClose }: { model: Model; onClose(): void }) {
  const offers = useLoad((signal) =>
    publicApi("GET /api/v1/models/{model}/endpoints", { params: { model: model.id }, signal }),
  );
  return (
    <Dialog title={model.name} isWide onClose={onClose}>
      <div class="row">
        <code>{model.id}</code>
        <CopyButton text={model.id} label="Copy the id" />
        {canChat(model) && (
          <a class="button quiet" href={`/chat?${new URLSearchParams({ model: model.id })}`}>
            Chat with it
          </a>
        )}
      </div>
      {model.description && <p class="small models-description">{model.description}</p>}
      <Facts of={factsOf(model)} />
      <Loaded from={offers}>
        {({ data }) => (
          <Table
            label="Providers"
            rows={data.endpoints}
            keyOf={({ tag }) => tag}
            columns={[
              { title: "Provider", cell: (offer) => <Provider offer={offer} /> },
              { title: "Input", kind: "number", cell: ({ pricing }) => perMillion(pricing.prompt) },
              { title: "Output", kind: "number", cell: ({ pricing }) => perMillion(pricing.completion) },
              { title: "Speed", kind: "number", cell: speedOf },
              { title: "Lanes", cell: ({ lanes }) => <Lanes lanes={lanes} /> },
              { title: "Health", cell: ({ health }) => <Health of={[health]} /> },
            ]}
          />
        )}
      </Loaded>
    </Dialog>
  );
}

function speedOf({ health: { first_token_ms, tokens_per_second } }: Endpoint) {
  if (first_token_ms === null && tokens_per_second === null) return <small>Not measured yet</small>;
  return (
    <>
      {first_token_ms !== null && `${duration(first_token_ms)} to start`}
      {tokens_per_second !== null && <small>{Math.round(tokens_per_second)} tokens a second</small>}
    </>
  );
}

function Provider({ offer: { provider_name, disclosure } }: { offer: Endpoint }) {
  const { retention, training, jurisdiction, legal_hold } = disclosure;
  const kept = (days: number | string) =>
    typeof days === "number" ? `for ${plural(days, "day")}` : "indefinitely";
  const claims = [
    retention && { ...retention, says: `Keeps calls ${kept(retention.value)}` },
    training && { ...training, says: `Training: ${words(training.value)}` },
    jurisdiction && { ...jurisdiction, says: `Under the law of ${jurisdiction.value.join(", ")}` },
    legal_hold && { ...legal_hold, says: legal_hold.value ? "Under a legal hold" : "No legal hold" },
  ].filter((claim) => claim !== undefined);
  return (
    <>
      {provider_name}
      {claims.map(({ says, source, as_of }) => (
        <small key={says}>
          {says} ({source}, {String(as_of)})
        </small>
      ))}
    </>
  );
}
