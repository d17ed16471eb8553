import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { CopyButton } from "../../ui/code.tsx";
import { downloadJson } from "../../ui/download.ts";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { Steps } from "../../ui/steps.tsx";
import type { Call } from "./calls.ts";

export function Receipt({ call }: { call: Call }) {
  if (call.receipt) return <Checked call={call} receipt={call.receipt} />;
  return (
    <Section title="Receipt">
      <Empty title="There is no receipt">Only a call that was served has one.</Empty>
    </Section>
  );
}

function Checked({ call, receipt }: { call: Call; receipt: string }) {
  const load = useLoad(async () => (await import("./check.ts")).checkCall(call, receipt), [receipt]);
  const file = load.value?.file;
  const actions = (
    <>
      <CopyButton text={receipt} />
      {file && (
        <button type="button" onClick={() => downloadJson(`receipt-${call.id}.json`, file)}>
          Save receipt
        </button>
      )}
    </>
  );
  return (
    <Section title="Receipt" actions={actions}>
      <div class="card stack">
        <Loaded from={load}>
          {({ ok, steps }) => (
            <>
              <p role="status">
                <Badge tone={ok ? "good" : "bad"}>
                  {ok ? "Verified in this browser" : "This receipt does not verify"}
                </Badge>
              </p>
              <Steps steps={steps} />
              <p class="faint small">
                The gateway keeps no request or reply. If you kept them, check them with this receipt on the{" "}
                <a href={`/verify#receipt=${receipt}`}>verify page</a>.
              </p>
            </>
          )}
        </Loaded>
      </div>
    </Section>
  );
}
