import { useState } from "preact/hooks";
import type { DataOf, ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Empty, Section } from "../../ui/bits.tsx";
import { Code } from "../../ui/code.tsx";
import { Confirm, Dialog } from "../../ui/dialog.tsx";
import { ActionButton, Form } from "../../ui/form.tsx";
import { moment } from "../../ui/format.ts";
import { Loaded, useLoad, useRefresh } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { RowActions, Table } from "../../ui/table.tsx";
import { EndsWithSignIn } from "../../wallet/ends-with-sign-in.tsx";

type Link = ItemOf<"GET /api/v1/telegram/links">;
type LinkCode = DataOf<"POST /api/v1/telegram/codes">;

const WATCH_MS = 2000;

const nameOf = ({ actor, actor_name }: Link) => actor_name || actor.slice(0, 8);

export function Telegram() {
  const { api, may } = useSession();
  const bot = useLoad(async (signal) => (await api("GET /api/v1/telegram", { signal })).data);
  const links = useLoad(async (signal) => (await api("GET /api/v1/telegram/links", { signal })).data);
  const [offer, setOffer] = useState<{ code: LinkCode; known: string[] } | null>(null);
  const [ending, setEnding] = useState<Link | null>(null);
  const isUsed = links.value?.some(({ id, own }) => own && offer && !offer.known.includes(id)) ?? false;
  useRefresh(links, WATCH_MS, offer !== null && !isUsed);

  async function makeCode() {
    const known = (await api("GET /api/v1/telegram/links")).data.map(({ id }) => id);
    setOffer({ code: (await api("POST /api/v1/telegram/codes")).data, known });
  }
  function close() {
    setOffer(null);
    setEnding(null);
    links.reload();
  }
  const unlinker = (link: Link) =>
    (link.own || may("manage_account")) && (
      <RowActions name={nameOf(link)} of={{ Unlink: () => setEnding(link) }} />
    );

  return (
    <>
      <Heading
        title="Telegram"
        lead="Approve, stop and watch your agents from a private chat. Telegram can read what the bot sends."
      >
        {bot.value?.enabled && (
          <ActionButton class="primary" onClick={makeCode}>
            Link a chat
          </ActionButton>
        )}
      </Heading>
      <Loaded from={bot}>
        {({ enabled }) =>
          !enabled && <p class="note warn">This gateway has no Telegram bot. Its operator can set one up.</p>
        }
      </Loaded>
      {bot.value?.enabled && <EndsWithSignIn what="A chat that you link" />}
      <Loaded from={links}>
        {(rows) => (
          <Table
            label="Linked chats"
            rows={rows}
            keyOf={({ id }) => id}
            empty={
              <Empty title="No chat is linked">
                A linked chat can do what you can, for as long as you can.
              </Empty>
            }
            columns={[
              { title: "Acts as", cell: (link) => `${nameOf(link)}${link.own ? " (you)" : ""}` },
              {
                title: "State",
                cell: ({ blocked }) => (
                  <Badge tone={blocked ? "warn" : "good"}>{blocked ? "Blocked the bot" : "Linked"}</Badge>
                ),
              },
              { title: "Since", cell: ({ created_at }) => moment(created_at) },
              { title: "Actions", kind: "actions", cell: unlinker },
            ]}
          />
        )}
      </Loaded>
      {bot.value?.enabled && (
        <Section title="Talking to a model">
          <p class="card small">
            This needs no link. Make a key with a limit, send the bot <code>/key</code> and that key, and
            choose a model with <code>/model</code>. The key is kept sealed until you send{" "}
            <code>/forget</code>.
          </p>
        </Section>
      )}
      {offer && !isUsed && <CodeDialog of={offer.code} bot={bot.value?.bot} onClose={close} />}
      {ending && (
        <Confirm
          title={`Unlink ${nameOf(ending)}?`}
          action="Unlink it"
          onConfirm={() => api("DELETE /api/v1/telegram/links/{id}", { params: { id: ending.id } })}
          onClose={close}
        >
          The chat will get no more notices, and its buttons will do nothing.
        </Confirm>
      )}
    </>
  );
}

function CodeDialog({ of, bot, onClose }: { of: LinkCode; bot?: string | null; onClose(): void }) {
  return (
    <Dialog title="Link a chat" onClose={onClose}>
      <Form submit="Done" onSubmit={onClose}>
        <p class="note warn">
          Whoever uses this code acts as you. It works once, until {moment(of.expires_at)}.
        </p>
        {of.url && (
          <p>
            <a href={of.url} target="_blank" rel="noreferrer">
              Open the bot in Telegram
            </a>{" "}
            and press Start, or send it this.
          </p>
        )}
        <Code label={`Message to ${bot ? `@${bot}` : "the bot"}`} text={`/link ${of.code}`} wraps />
      </Form>
    </Dialog>
  );
}
