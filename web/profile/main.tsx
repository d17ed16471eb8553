import { useEffect, useState } from "preact/hooks";
import { type Verified, verifySigned } from "../../core/agent-record/proofs.ts";
import { SECOND_MS } from "../../core/time.ts";
import { type DataOf, publicApi } from "../api/client.ts";
import { Badge, Empty, Facts, Section } from "../ui/bits.tsx";
import { Code } from "../ui/code.tsx";
import { count, moment, usd } from "../ui/format.ts";
import { Loaded, useLoad } from "../ui/load.tsx";
import { Heading, mount, Page } from "../ui/page.tsx";
import { claimsInWords, RULES_IN_WORDS } from "./words.ts";
import "./profile.css";

type Profile = DataOf<"GET /api/v1/agent-profiles/{slug}">;

function ProfilePage() {
  const [slug, setSlug] = useState(location.hash.slice(1));
  useEffect(() => addEventListener("hashchange", () => setSlug(location.hash.slice(1))), []);
  const profile = useLoad(
    async (signal) =>
      slug ? (await publicApi("GET /api/v1/agent-profiles/{slug}", { params: { slug }, signal })).data : null,
    [slug],
  );
  return (
    <Page>
      <div class="profile stack">
        <Heading title={profile.value?.name ?? "An agent's profile"} lead={profile.value?.description} />
        <Loaded from={profile}>
          {(value) =>
            value ? (
              <Card of={value} />
            ) : (
              <Empty title="No profile is named">Open the whole link that its owner gave you.</Empty>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Card({ of: { homepage, tags, rules, certificate, track_record } }: { of: Profile }) {
  return (
    <div class="stack">
      <div class="row">
        {tags.map((tag) => (
          <Badge key={tag}>{tag}</Badge>
        ))}
        {homepage && (
          <a href={homepage} rel="nofollow noreferrer ugc">
            {homepage}
          </a>
        )}
      </div>
      <p class="note plain">
        The name, description, tags and link are its owner's words, which nobody has checked. The rest is from
        this gateway's records.
      </p>
      {rules.length > 0 && (
        <Section title="Its rulebook has">
          <List of={rules.map((kind) => RULES_IN_WORDS[kind])} />
          <p class="faint small">How strict these are is not shown.</p>
        </Section>
      )}
      {certificate && <Signed title="Certificate" signed={certificate.signed} />}
      {track_record && <Signed title="Track record" signed={track_record.signed} />}
    </div>
  );
}

function List({ of }: { of: string[] }) {
  return (
    <ul>
      {of.map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}

/** It shows only what the signature covers. */
function Signed({ title, signed }: { title: string; signed: string }) {
  const verified = useLoad(
    async (signal) =>
      verifySigned(signed, await publicApi("GET /.well-known/jwks.json", { signal }), Date.now()),
    [signed],
  );
  return (
    <Section title={title}>
      <Loaded from={verified}>
        {(value) => (
          <>
            <Claims of={value} />
            <p class="note good">
              Signed by this gateway on {moment(value.claims.iat * SECOND_MS)}, and checked in this browser.
              It expires on {moment(value.claims.exp * SECOND_MS)}.
            </p>
          </>
        )}
      </Loaded>
      <Code label={`${title}, as signed`} text={signed} wraps />
    </Section>
  );
}

function Claims({ of: { kind, claims } }: { of: Verified }) {
  if (kind === "certificate") return <List of={claimsInWords(claims.at_least)} />;
  return (
    <Facts
      of={{
        Period: `${moment(claims.from)} to ${moment(claims.to)}`,
        Receipts: `${claims.truncated ? "The newest " : ""}${count(claims.receipts)}`,
        "Cut short": count(claims.incomplete),
        Charged: usd(BigInt(claims.cost_pico)),
        "Merkle root": <code>{claims.root}</code>,
      }}
    />
  );
}

mount(<ProfilePage />);
