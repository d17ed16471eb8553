import { LANES } from "../../core/lanes/lanes.ts";
import { publicApi } from "../api/client.ts";
import type { Model } from "../models/filter.ts";
import { Facts } from "../ui/bits.tsx";
import { count, plural } from "../ui/format.ts";
import { type Load, Loaded, useLoad } from "../ui/load.tsx";

/** This gateway as it stands now, drawn as a waybill. */
export function Particulars({ models }: { models: Load<Model[]> }) {
  const logSize = useLoad(async (signal) => {
    const checkpoint = await (await publicApi.raw("GET /tlog/checkpoint", { signal })).text();
    return Number(checkpoint.split("\n")[1]);
  });
  return (
    <aside class="home-ticket" aria-label="This gateway">
      <p class="label">This gateway</p>
      <Loaded from={models}>
        {(list) => (
          <Facts
            of={{
              "Base URL": <code>{location.origin}/v1</code>,
              Models: <a href="/models">{served(list)}</a>,
              Speaks: "OpenAI, Anthropic, OpenRouter, Ollama",
              Lanes:
                LANES.filter((lane) => list.some(({ lanes }) => lanes.includes(lane))).join(", ") || null,
              "Public log": logSize.value === undefined ? "…" : plural(logSize.value, "entry", "entries"),
            }}
          />
        )}
      </Loaded>
      <a class="home-stamp" href="/keep">
        Contents not kept
      </a>
    </aside>
  );
}

function served(models: Model[]): string {
  const providers = new Set(models.flatMap(({ providers }) => providers.map(({ id }) => id)));
  return models.length === 0
    ? "None yet"
    : `${count(models.length)}, from ${plural(providers.size, "provider")}`;
}
