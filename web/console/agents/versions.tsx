import type { ItemOf, ReplyOf } from "../../api/client.ts";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, Pager, usePaged } from "../../ui/load.tsx";
import { useKeyNames } from "../keys/key.ts";
import { RulebookProse } from "./rulebook/prose.tsx";

type Route = "GET /api/v1/playbooks/{id}/versions";

const SOURCES: Record<ItemOf<Route>["source"], string> = {
  save: "Saved",
  restore: "Restored",
  playbook: "Taken from a playbook",
  approve_and_allow: "Raised with an approval",
  duplicate: "Copied from another agent",
};

interface VersionsProps {
  /** The hash of the rules in force. */
  current: string | null;
  read(query: { cursor?: string; limit: number }, signal: AbortSignal): Promise<ReplyOf<Route>>;
  onRestore: ((sha256: string) => Promise<unknown>) | null;
}

/** An agent's or a playbook's. */
export function Versions({ current, read, onRestore }: VersionsProps) {
  const nameOf = useKeyNames();
  const versions = usePaged((cursor, signal) => read({ cursor, limit: 10 }, signal), [current]);
  return (
    <Section title="Versions">
      <Loaded from={versions}>
        {(page) =>
          page.length === 0 ? (
            <Empty title="No versions yet">Each rulebook that is saved is kept here.</Empty>
          ) : (
            page.map(({ sha256, policy, source, saved_by, saved_at }, at) => {
              const short = sha256.slice(0, 8);
              return (
                <article key={`${saved_at} ${at}`} class="card section" aria-label={`Version ${short}`}>
                  <header>
                    <p class="small agents-text">
                      <code title={sha256}>{short}</code> {SOURCES[source]} on {moment(saved_at)}, by{" "}
                      {nameOf(saved_by)}
                    </p>
                    {sha256 === current ? (
                      <Badge tone="good">
                        {at === 0 && versions.page === 1 ? "In force" : "The same as now"}
                      </Badge>
                    ) : (
                      onRestore && (
                        <ActionButton label={`Restore ${short}`} onClick={() => onRestore(sha256)}>
                          Restore
                        </ActionButton>
                      )
                    )}
                  </header>
                  <RulebookProse policy={policy} />
                </article>
              );
            })
          )
        }
      </Loaded>
      <Pager of={versions} />
    </Section>
  );
}
