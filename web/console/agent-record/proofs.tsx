import { useState } from "preact/hooks";
import type { Standing } from "../../../core/agent-record/proofs.ts";
import type { Verdict } from "../../../core/proofs/report.ts";
import { useSession } from "../../api/session.tsx";
import { Section } from "../../ui/bits.tsx";
import { Checked } from "../../ui/checked.tsx";
import { Code } from "../../ui/code.tsx";
import { downloadJson } from "../../ui/download.ts";
import { ActionButton, Form } from "../../ui/form.tsx";
import { Loaded, useLoad } from "../../ui/load.tsx";
import { readerOf, wholeChain } from "../audit/chain.ts";
import { ClaimFields, claimsIn } from "./claims.tsx";
import { Profile } from "./profile.tsx";
import { TrackRecords } from "./track-records.tsx";
import "./agent-record.css";

/** What can be shown of an agent to others: its chain, certificates, track records and its public profile. */
export function AgentProofs({ keyHash }: { keyHash: string }) {
  const { api } = useSession();
  const standing = useLoad(
    (signal) => api("GET /api/v1/agents/{key_hash}/standing", { params: { key_hash: keyHash }, signal }),
    [keyHash],
  );
  return (
    <div key={keyHash} class="stack agent-record">
      <Chain keyHash={keyHash} />
      <Loaded from={standing}>
        {({ data }) => (
          <>
            <Certificate keyHash={keyHash} standing={data} />
            <TrackRecords keyHash={keyHash} />
            <Profile keyHash={keyHash} standing={data} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Chain({ keyHash }: { keyHash: string }) {
  const { api } = useSession();
  const [verdict, setVerdict] = useState<Verdict | null>(null);
  const read = readerOf((input) =>
    api("GET /api/v1/agents/{key_hash}/events", { ...input, params: { key_hash: keyHash } }),
  );
  async function check() {
    const [{ checkAudit }, whole] = await Promise.all([import("../audit/check.ts"), wholeChain(read)]);
    setVerdict(await checkAudit(whole));
  }
  async function save() {
    const whole = await wholeChain(read);
    downloadJson(`agent-${keyHash.slice(0, 8)}-${whole.head.seq}.json`, whole);
  }
  const actions = (
    <>
      <ActionButton onClick={check}>Check the chain</ActionButton>
      <ActionButton onClick={save}>Export JSON</ActionButton>
    </>
  );
  return (
    <Section title="Event log" actions={actions}>
      <p class="faint">
        Each decision and each change of the last 90 days, in a hash chain. It has no prompts.
      </p>
      <div aria-live="polite">
        {verdict && (
          <Checked verdict={verdict} holds="The chain is sound." fails="The chain does not hold." />
        )}
      </div>
    </Section>
  );
}

function Certificate({ keyHash, standing }: { keyHash: string; standing: Standing }) {
  const { api } = useSession();
  const [signed, setSigned] = useState<string | null>(null);
  async function issue(fields: FormData) {
    setSigned(null);
    const at_least = claimsIn(fields);
    if (!at_least) throw new Error("Fill in one claim or more.");
    const input = { params: { key_hash: keyHash }, body: { at_least } };
    setSigned((await api("POST /api/v1/agents/{key_hash}/certificates", input)).data.signed);
  }
  return (
    <Section title="Certificate">
      <p class="faint">
        The gateway signs claims that are true, for seven days, under a new pseudonym. Round numbers give less
        away.
      </p>
      <Form submit="Sign a certificate" onSubmit={issue}>
        <ClaimFields standing={standing} />
      </Form>
      {signed && <Code label="The certificate, which is not stored" text={signed} wraps />}
    </Section>
  );
}
