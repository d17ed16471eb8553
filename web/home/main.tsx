import { publicApi } from "../api/client.ts";
import { useLoad } from "../ui/load.tsx";
import { mount, Page } from "../ui/page.tsx";
import { Example } from "./example.tsx";
import { Particulars } from "./particulars.tsx";
import { Promises } from "./promises.tsx";
import "./home.css";

function Home() {
  const models = useLoad(async (signal) => (await publicApi("GET /api/v1/models", { signal })).data);
  return (
    <Page>
      <section class="home-hero">
        <div>
          <p class="label">An LLM gateway</p>
          <h1>Any model, one key, and a receipt for every call.</h1>
          <p class="home-lead">
            Waybill carries your call to a model, charges a prepaid balance, and signs for what it delivered.
            It keeps no prompt, no answer and no address.
          </p>
          <div class="row">
            <a class="button primary" href="/console">
              Open the console
            </a>
            <a class="button" href="/chat">
              Start a chat
            </a>
          </div>
        </div>
        <Particulars models={models} />
      </section>
      <Example models={models} />
      <Promises />
    </Page>
  );
}

mount(<Home />);
