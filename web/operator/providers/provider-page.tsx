import { useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty, Facts } from "../../ui/bits.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { moment, words } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { EditProvider } from "./edit-provider.tsx";
import { BPS_IN_PERCENT } from "./margin.tsx";
import { Offers } from "./offers.tsx";
import { type Provider, readProviders } from "./provider.ts";
import { ProviderStatus } from "./status.tsx";

export function ProviderPage({ id }: { id: string }) {
  const { api } = useSession();
  const listingError = usePlace().query.get("listing_error");
  const all = useLoad((signal) => readProviders(api, signal));
  const provider = all.value?.find((provider) => provider.id === id);
  const [dialog, setDialog] = useState<"edit" | "remove" | null>(null);
  const close = () => setDialog(null);

  async function remove() {
    await api("DELETE /admin/providers/{id}", { params: { id } });
    go(hrefOf(["providers"]));
  }
  function onSaved() {
    close();
    all.reload();
  }

  return (
    <>
      <Heading title={provider?.name ?? id} lead={<a href={hrefOf(["providers"])}>All providers</a>}>
        {provider && (
          <>
            <button type="button" onClick={() => setDialog("edit")}>
              Edit
            </button>
            <button type="button" onClick={() => setDialog("remove")}>
              Remove
            </button>
          </>
        )}
      </Heading>
      {listingError && (
        <p class="note warn" role="status">
          It was saved, but its list of models could not be read ({words(listingError)}). Check its address
          and key.
        </p>
      )}
      <Loaded from={all}>
        {() =>
          provider ? (
            <>
              <Summary of={provider} />
              <Offers provider={provider} reload={all.reload} />
            </>
          ) : (
            <Empty title="There is no such provider" />
          )
        }
      </Loaded>
      {provider && dialog === "edit" && (
        <EditProvider provider={provider} onClose={close} onSaved={onSaved} />
      )}
      {dialog === "remove" && (
        <Confirm title={`Remove ${id}?`} action="Remove it" onConfirm={remove} onClose={close}>
          Its key and its offers are deleted, and it gets no more calls. Past calls keep their receipts.
        </Confirm>
      )}
    </>
  );
}

function Summary({ of }: { of: Provider }) {
  return (
    <div class="card">
      <Facts
        of={{
          Status: <ProviderStatus of={of} />,
          "Probe failed at": of.probe_failed_at && moment(of.probe_failed_at),
          Id: <code>{of.id}</code>,
          Address: <code>{of.base_url}</code>,
          Dialect: of.dialect,
          Key: of.has_api_key ? "Sealed" : "None",
          Margin: of.margin_bps === undefined ? "The deployment's" : `${of.margin_bps / BPS_IN_PERCENT}%`,
        }}
      />
    </div>
  );
}
