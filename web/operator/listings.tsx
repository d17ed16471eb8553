import { useState } from "preact/hooks";
import type { ItemOf } from "../api/client.ts";
import { useSession } from "../api/session.tsx";
import { Badge, Empty } from "../ui/bits.tsx";
import { Confirm } from "../ui/dialog.tsx";
import { ActionButton, Field } from "../ui/form.tsx";
import { exactUsd, moment } from "../ui/format.ts";
import { Loaded, Pager, usePaged } from "../ui/load.tsx";
import { Heading } from "../ui/page.tsx";
import { Table } from "../ui/table.tsx";
import { Hex } from "../wallet/hex.tsx";

type Listing = ItemOf<"GET /admin/facilitator/listings">;

const PAGE_SIZE = 25;
const BADGES = {
  shown: ["good", "Shown"],
  hidden: ["plain", "Hidden by its seller"],
  sanctioned: ["bad", "Sanctioned"],
  removed: ["plain", "Removed"],
} as const;

export function Listings() {
  const { api } = useSession();
  const [typed, setTyped] = useState("");
  const search = typed.trim() || undefined;
  const listings = usePaged(
    (cursor, signal) =>
      api("GET /admin/facilitator/listings", { query: { cursor, search, limit: PAGE_SIZE }, signal }),
    [search],
  );
  const [removing, setRemoving] = useState<Listing | null>(null);
  const remove = ({ id }: Listing) =>
    api("DELETE /admin/facilitator/listings/{id}", { params: { id } }).then(listings.reload);
  const remover = (listing: Listing) =>
    listing.status !== "removed" && (
      <ActionButton class="quiet" label={`Remove ${listing.resource}`} onClick={() => setRemoving(listing)}>
        Remove
      </ActionButton>
    );
  const empty = search ? (
    <Empty title="No listing matches" />
  ) : (
    <Empty title="No listings">
      With a chain and FACILITATOR=true, any seller can list a paid URL at /facilitator/listings.
    </Empty>
  );

  return (
    <>
      <Heading
        title="Listings"
        lead="The paid URLs that sellers have listed with the facilitator. The first wallet to list one holds it, whether or not it runs it."
      />
      <Field label="Search" hint="Any part of a URL, a wallet or a listing's id.">
        <input
          type="search"
          maxLength={1000}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </Field>
      <Loaded from={listings}>
        {(rows) => (
          <Table
            label="Listings"
            rows={rows}
            keyOf={({ id }) => id}
            empty={empty}
            columns={[
              { title: "URL", cell: resourceOf },
              { title: "Wallet", cell: ({ pay_to }) => <Hex of={pay_to} /> },
              { title: "State", cell: stateOf },
              { title: "Price", kind: "number", cell: ({ price_usd }) => exactUsd(price_usd) },
              { title: "Actions", kind: "actions", cell: remover },
            ]}
          />
        )}
      </Loaded>
      <Pager of={listings} />
      {removing && (
        <Confirm
          title="Remove this listing?"
          action="Remove listing"
          onConfirm={() => remove(removing)}
          onClose={() => setRemoving(null)}
        >
          Another wallet can then list <code>{removing.resource}</code>, and <code>{removing.pay_to}</code>{" "}
          never can again.
        </Confirm>
      )}
    </>
  );
}

/** A stranger chose the URL, so it is not a link. */
function resourceOf({ resource, description, tags }: Listing) {
  return (
    <>
      <code>{resource}</code>
      <small>{[description, ...tags].join(" · ")}</small>
    </>
  );
}

function stateOf({ status, created_at }: Listing) {
  const [tone, words] = BADGES[status];
  return (
    <>
      <Badge tone={tone}>{words}</Badge>
      <small>Listed {moment(created_at)}</small>
    </>
  );
}
