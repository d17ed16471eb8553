import { useSession } from "../../api/session.tsx";
import { Empty, Facts, Section } from "../../ui/bits.tsx";
import { count, moment, words } from "../../ui/format.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";

export function Sanctions() {
  const { api } = useSession();
  const state = useLoad(async (signal) => {
    const [{ data }, jobs] = await Promise.all([
      api("GET /admin/sanctions", { signal }),
      api("GET /admin/jobs", { signal }),
    ]);
    return { ...data, failure: jobs.data.find(({ name }) => name === "sanctions")?.last_failure };
  });
  return (
    <Section title="Sanctions list">
      <Loaded from={state}>
        {({ screening, list, failure }) => {
          if (!screening)
            return (
              <Empty title="No wallet is screened">
                This gateway has no chain, or its SANCTIONS_URL is off.
              </Empty>
            );
          return (
            <>
              {failure && (
                <p class="note bad">
                  The last download failed: {words(failure)}. It is tried again each hour.
                </p>
              )}
              {list ? (
                <Facts
                  of={{
                    "Published by OFAC": list.published_on,
                    Fetched: moment(list.refreshed_at),
                    Wallets: count(list.wallets),
                    "Addresses of other kinds": count(list.ignored),
                    "SHA-256": <code>{list.sha256}</code>,
                  }}
                />
              ) : (
                <Empty title="There is no list yet">
                  Payouts wait for one. The <a href="#/jobs">sanctions job</a> fetches it.
                </Empty>
              )}
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
