import { useState } from "preact/hooks";
import { publicApi } from "../api/client.ts";
import { Empty } from "../ui/bits.tsx";
import { count, plural } from "../ui/format.ts";
import { Loaded, useLoad } from "../ui/load.tsx";
import { Heading, mount, Page } from "../ui/page.tsx";
import { usePlace } from "../ui/router.ts";
import { Comparison } from "./comparison.tsx";
import { Details } from "./details.tsx";
import { type Model, matching } from "./filter.ts";
import { Filters } from "./filters.tsx";
import { ModelList } from "./list.tsx";
import "./models.css";

const AT_A_TIME = 100;
const MOST_COMPARED = 3;

function Models() {
  const models = useLoad(async (signal) => (await publicApi("GET /api/v1/models", { signal })).data);
  return (
    <Page>
      <Heading
        title="Models"
        lead="Prices are in dollars for a million tokens, at the cheapest provider, with any margin included."
      />
      <Loaded from={models}>
        {(all) =>
          all.length > 0 ? (
            <Catalogue all={all} />
          ) : (
            <Empty title="No model is served yet">They appear here when the operator adds a provider.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Catalogue({ all }: { all: Model[] }) {
  const { query } = usePlace();
  const [shown, setShown] = useState(AT_A_TIME);
  const [opened, open] = useState<Model | null>(null);
  const [chosen, choose] = useState<Model[]>([]);
  const [isComparing, setComparing] = useState(false);
  const found = matching(all, query);
  const toggle = (model: Model) =>
    choose(chosen.includes(model) ? chosen.filter((other) => other !== model) : [...chosen, model]);

  return (
    <>
      <Filters all={all} query={query} />
      <p class="faint small" role="status">
        {count(found.length)} of {plural(all.length, "model")}. Tick up to three to compare them.
      </p>
      <ModelList
        models={found.slice(0, shown)}
        chosen={chosen}
        isFull={chosen.length >= MOST_COMPARED}
        toggle={toggle}
        open={open}
      />
      {found.length > shown && (
        <button type="button" onClick={() => setShown(shown + AT_A_TIME)}>
          Show more
        </button>
      )}
      {chosen.length > 0 && (
        <aside class="card row models-tray" aria-label="To compare">
          <p class="small">{chosen.map(({ name }) => name).join(" · ")}</p>
          <button type="button" class="quiet" onClick={() => choose([])}>
            Clear
          </button>
          <button
            type="button"
            class="primary"
            disabled={chosen.length < 2}
            onClick={() => setComparing(true)}
          >
            Compare
          </button>
        </aside>
      )}
      {opened && <Details model={opened} onClose={() => open(null)} />}
      {isComparing && <Comparison models={chosen} onClose={() => setComparing(false)} />}
    </>
  );
}

mount(<Models />);
