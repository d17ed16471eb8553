import { useSession } from "../../api/session.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { Bindings } from "./bindings.tsx";
import { Connections } from "./connections.tsx";
import { Feedback } from "./feedback.tsx";

export function Courier() {
  const { api } = useSession();
  const setup = useLoad(async (signal) => {
    const [connections, bindings] = await Promise.all([
      api("GET /admin/courier/connections", { signal }),
      api("GET /admin/courier/bindings", { signal }),
    ]);
    return { connections: connections.data, bindings: bindings.data };
  });
  return (
    <>
      <Heading
        title="Courier"
        lead="It makes a Slack thread a session with an agent. A mention or an alert starts one."
      />
      <Loaded from={setup}>
        {({ connections, bindings }) => (
          <>
            <Connections rows={connections} onChanged={setup.reload} />
            <Bindings
              rows={bindings}
              connections={connections.map(({ id }) => id)}
              onChanged={setup.reload}
            />
            <Feedback bindings={bindings.map(({ id }) => id)} />
          </>
        )}
      </Loaded>
    </>
  );
}
