import type { ItemOf } from "../api/client.ts";
import { useSession } from "../api/session.tsx";
import { Badge, Empty, Section, Stat } from "../ui/bits.tsx";
import { count, duration, moment } from "../ui/format.ts";
import { Loaded, messageOf, useLoad, useRefresh } from "../ui/load.tsx";
import { Heading } from "../ui/page.tsx";
import { hrefOf } from "../ui/router.ts";
import { Table } from "../ui/table.tsx";
import { Searchable } from "./searchable.tsx";

type OfferHealth = ItemOf<"GET /admin/health">;

const REFRESH_MS = 15_000;
const STATUSES = {
  down: <Badge tone="bad">Down</Badge>,
  out_of_credit: <Badge tone="warn">Out of credit</Badge>,
  up: <Badge tone="good">Up</Badge>,
};

const isUp = ({ status }: OfferHealth) => status === "up";
const linkTo = (provider: string) => <a href={hrefOf(["providers", provider])}>{provider}</a>;

export function Health() {
  const { api } = useSession();
  const ready = useLoad((signal) => api("GET /ready", { signal }));
  const offers = useLoad(async (signal) => (await api("GET /admin/health", { signal })).data);
  useRefresh(ready, REFRESH_MS);
  useRefresh(offers, REFRESH_MS);
  const failing = offers.value?.filter((offer) => !isUp(offer));
  const readiness = ready.value ? "Ready" : "…";

  return (
    <>
      <Heading
        title="Health"
        lead="From real calls, and from a probe of each provider every minute. It refreshes by itself."
      />
      <div class="stats">
        <Stat label="Gateway" note={ready.error ? messageOf(ready.error) : "Database, migrations and keys"}>
          {ready.error ? "Not ready" : readiness}
        </Stat>
        <Stat label="Offers served">{offers.value ? count(offers.value.length) : "…"}</Stat>
        <Stat label="Offers failing">{failing ? count(failing.length) : "…"}</Stat>
      </div>
      <Section title="Offers">
        <Loaded from={offers}>
          {(all) => <OfferTable offers={[...(failing ?? []), ...all.filter(isUp)]} />}
        </Loaded>
      </Section>
      <Enclaves />
    </>
  );
}

function OfferTable({ offers }: { offers: OfferHealth[] }) {
  const empty = (
    <Empty title="No offer is served">
      <a href={hrefOf(["providers"])}>Add a provider</a>, or give a model a price.
    </Empty>
  );
  return (
    <Searchable label="Find an offer" rows={offers} textOf={({ model, provider }) => `${model} ${provider}`}>
      {(rows) => (
        <Table
          label="Offers"
          rows={rows}
          keyOf={({ model, provider }) => `${provider} ${model}`}
          empty={empty}
          columns={[
            { title: "Model", cell: ({ model }) => model },
            { title: "Provider", cell: ({ provider }) => linkTo(provider) },
            { title: "Status", cell: ({ status }) => STATUSES[status] },
            {
              title: "First token",
              kind: "number",
              cell: ({ first_token_ms: ms }) => (ms === null ? "–" : duration(ms)),
            },
            {
              title: "Tokens a second",
              kind: "number",
              cell: (offer) => offer.tokens_per_second?.toFixed(0) ?? "–",
            },
          ]}
        />
      )}
    </Searchable>
  );
}

function attestationOf({ attestation }: ItemOf<"GET /api/v1/attestation">) {
  if (!attestation) return <Badge tone="bad">Not attested</Badge>;
  return (
    <>
      {attestation.simulated ? <Badge tone="warn">Simulated</Badge> : <Badge tone="good">Attested</Badge>}
      <small>Until {moment(attestation.lapses_at)}</small>
    </>
  );
}

function Enclaves() {
  const { api } = useSession();
  const enclaves = useLoad(async (signal) => (await api("GET /api/v1/attestation", { signal })).data);
  useRefresh(enclaves, REFRESH_MS);
  if (!enclaves.value?.length) return null;
  return (
    <Section title="Attestation">
      <Table
        label="Attestation"
        rows={enclaves.value}
        keyOf={({ model, provider }) => `${provider} ${model}`}
        columns={[
          { title: "Model", cell: ({ model }) => model },
          { title: "Provider", cell: ({ provider }) => linkTo(provider) },
          { title: "Status", cell: attestationOf },
        ]}
      />
    </Section>
  );
}
