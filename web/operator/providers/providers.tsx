import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { count } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf, usePlace } from "../../ui/router.ts";
import { Table } from "../../ui/table.tsx";
import { AddProvider } from "./add-provider.tsx";
import { MarginDialog } from "./margin.tsx";
import { offersOf, type Provider, readProviders } from "./provider.ts";
import { ProviderPage } from "./provider-page.tsx";
import { ProviderStatus } from "./status.tsx";

export function Providers() {
  const [, id] = usePlace().path;
  return id ? <ProviderPage key={id} id={id} /> : <ProviderList />;
}

function ProviderList() {
  const { api } = useSession();
  const providers = useLoad((signal) => readProviders(api, signal));
  const [dialog, setDialog] = useState<"add" | "margin" | null>(null);
  const close = () => setDialog(null);
  return (
    <>
      <Heading title="Providers" lead="Where calls go. Each provider offers models at a price.">
        <button type="button" onClick={() => setDialog("margin")}>
          Set the margin
        </button>
        <button type="button" class="primary" onClick={() => setDialog("add")}>
          Add a provider
        </button>
      </Heading>
      <Loaded from={providers}>
        {(rows) => (
          <Table
            label="Providers"
            rows={rows}
            keyOf={({ id }) => id}
            empty={<Empty title="No provider yet">For the usual hosts, a name and a key are enough.</Empty>}
            columns={[
              { title: "Provider", cell: nameOf },
              { title: "Dialect", cell: ({ dialect }) => dialect },
              { title: "Offers", kind: "number", cell: (provider) => count(offersOf(provider).length) },
              { title: "Unpriced", kind: "number", cell: ({ unpriced }) => count(unpriced.length) },
              { title: "In shadow", kind: "number", cell: ({ in_shadow }) => count(in_shadow.length) },
              { title: "Status", cell: (provider) => <ProviderStatus of={provider} /> },
            ]}
          />
        )}
      </Loaded>
      {dialog === "add" && <AddProvider onClose={close} />}
      {dialog === "margin" && <MarginDialog onClose={close} />}
    </>
  );
}

function nameOf({ id, name, base_url }: Provider) {
  return (
    <>
      <a href={hrefOf(["providers", id])}>{name ?? id}</a>
      <small>{base_url}</small>
    </>
  );
}
