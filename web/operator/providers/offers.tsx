import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { compact, perMillion } from "../../ui/format.ts";
import { RowActions, Table } from "../../ui/table.tsx";
import { Searchable } from "../searchable.tsx";
import { ImportDialog, SyncDialog } from "./changes.tsx";
import { OfferDialog } from "./offer-form.tsx";
import { type Offer, offersOf, type Provider } from "./provider.ts";
import { TestCall } from "./test-call.tsx";

type Open = { kind: "sync" | "import" } | { kind: "edit"; offer?: Offer } | { kind: "test"; offer: Offer };

export function Offers({ provider, reload }: { provider: Provider; reload(): void }) {
  const { api } = useSession();
  const [open, setOpen] = useState<Open | null>(null);
  const shared = { provider, onClose: () => setOpen(null), onSaved };
  const [shadow, unpriced] = [new Set(provider.in_shadow), new Set(provider.unpriced)];

  function onSaved() {
    setOpen(null);
    reload();
  }
  async function move({ id }: Offer) {
    const route = `POST /admin/providers/{id}/${shadow.has(id) ? "promote" : "demote"}` as const;
    await api(route, { params: { id: provider.id }, body: { models: [id] } });
    reload();
  }
  function stateOf({ id }: Offer) {
    if (unpriced.has(id)) return <Badge tone="warn">Needs a price</Badge>;
    if (shadow.has(id)) return <Badge tone="info">In shadow</Badge>;
    return provider.enabled ? <Badge tone="good">Served</Badge> : <Badge>Off</Badge>;
  }
  const opener = (words: string, opens: Open) => (
    <button type="button" onClick={() => setOpen(opens)}>
      {words}
    </button>
  );
  const actionsOf = (offer: Offer) => (
    <RowActions
      name={offer.id}
      of={{
        Test: !unpriced.has(offer.id) && (() => setOpen({ kind: "test", offer })),
        Edit: () => setOpen({ kind: "edit", offer }),
        [shadow.has(offer.id) ? "Promote" : "Demote"]: () => move(offer),
      }}
    />
  );
  const actions = (
    <>
      {provider.discover && opener("Sync", { kind: "sync" })}
      {opener("Import prices", { kind: "import" })}
      {opener("Add an offer", { kind: "edit" })}
    </>
  );

  return (
    <Section title="Offers" actions={actions}>
      <p class="faint small">Prices are the provider's, for a million tokens, before the margin.</p>
      <Searchable label="Find an offer" rows={offersOf(provider)} textOf={({ id }) => id}>
        {(rows) => (
          <Table
            label="Offers"
            rows={rows}
            keyOf={({ id }) => id}
            empty={<Empty title="No offers">Add a model with its price, and it is served at once.</Empty>}
            columns={[
              { title: "Model", cell: ({ id }) => id },
              { title: "Context", kind: "number", cell: (offer) => compact(offer.context_length) },
              {
                title: "Input",
                kind: "number",
                cell: ({ pricing }) => pricing && perMillion(pricing.prompt),
              },
              {
                title: "Output",
                kind: "number",
                cell: ({ pricing }) => pricing && perMillion(pricing.completion),
              },
              { title: "State", cell: stateOf },
              { title: "Actions", kind: "actions", cell: actionsOf },
            ]}
          />
        )}
      </Searchable>
      {open?.kind === "edit" && <OfferDialog {...shared} offer={open.offer} />}
      {open?.kind === "test" && <TestCall provider={provider} offer={open.offer} onClose={shared.onClose} />}
      {open?.kind === "sync" && <SyncDialog {...shared} />}
      {open?.kind === "import" && <ImportDialog {...shared} />}
    </Section>
  );
}
