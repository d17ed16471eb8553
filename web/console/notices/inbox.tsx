import { useState } from "preact/hooks";
import type { ItemOf } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { Badge, Choice, Empty } from "../../ui/bits.tsx";
import { Options } from "../../ui/fields.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { count, moment } from "../../ui/format.ts";
import { Loaded, Pager, usePaged, useRefresh } from "../../ui/load.tsx";
import { Heading } from "../../ui/page.tsx";
import { hrefOf } from "../../ui/router.ts";
import { type NoticeType, useKinds } from "./types.tsx";

type Notice = ItemOf<"GET /api/v1/inbox">;

const REFRESH_MS = 30_000;
const ABOUT_FUNDS: NoticeType[] = ["low_balance", "deposit", "refund", "payout"];

export function Inbox() {
  const { api, key } = useSession();
  const kinds = useKinds().value ?? [];
  const [type, setType] = useState<NoticeType | "">("");
  const [show, setShow] = useState<"all" | "unread">("all");
  const [unread, setUnread] = useState(0);
  const notices = usePaged(
    async (cursor, signal) => {
      const query = { cursor, limit: 50, type: type || undefined, unread: String(show === "unread") };
      const page = await api("GET /api/v1/inbox", { query, signal });
      setUnread(page.unread);
      return page;
    },
    [type, show],
  );
  useRefresh(notices, REFRESH_MS);
  const mark = (body: { ids?: string[]; through?: string }) =>
    api("POST /api/v1/inbox/read", { body }).then(notices.reload);
  // What has come in since the list was drawn has not been seen.
  const newest = type === "" && notices.page === 1 ? notices.value?.[0]?.id : undefined;

  return (
    <>
      <Heading
        title="Inbox"
        lead={`What has happened to your ${key?.team_id ? "team" : "account"} in the last 90 days.`}
      >
        {unread > 0 && <ActionButton onClick={() => mark({ through: newest })}>Mark all read</ActionButton>}
      </Heading>
      <div class="row">
        <Choice label="Show" options={{ all: "All", unread: "Unread" }} value={show} onChange={setShow} />
        <select aria-label="Type" onChange={(event) => setType(event.currentTarget.value as NoticeType)}>
          <Options
            of={{ "": "Every type", ...Object.fromEntries(kinds.map((kind) => [kind.type, kind.title])) }}
            chosen={type}
          />
        </select>
        <span class="faint small" role="status">
          {notices.value && `${count(unread)} unread`}
        </span>
      </div>
      <Loaded from={notices}>
        {(items) =>
          items.length === 0 ? (
            <Empty title="Nothing here">Alerts, security changes and scheduled results arrive here.</Empty>
          ) : (
            <ul class="notices-list" aria-label="Notices">
              {items.map((notice) => (
                <Item key={notice.id} of={notice} onRead={() => mark({ ids: [notice.id] })} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <Pager of={notices} />
    </>
  );
}

function Item({ of: notice, onRead }: { of: Notice; onRead(): unknown }) {
  const { may } = useSession();
  const place = agentPlaceOf(notice) ?? (may("manage_account") ? placeOf(notice) : null);
  return (
    <li>
      <div class="row">
        <strong>{place ? <a href={hrefOf(place)}>{notice.title}</a> : notice.title}</strong>
        {!notice.read && <Badge tone="info">New</Badge>}
        {!notice.read && (
          <ActionButton class="quiet" onClick={onRead}>
            Mark read
          </ActionButton>
        )}
      </div>
      <p>{notice.summary}</p>
      <time class="faint" dateTime={notice.timestamp}>
        {moment(notice.timestamp)}
      </time>
    </li>
  );
}

/** Whoever can read the inbox can open these. */
function agentPlaceOf({ type, data }: Notice): string[] | null {
  if ("approval_id" in data) return ["approvals"];
  return type.startsWith("agent_") && "key_hash" in data && data.key_hash ? ["agents", data.key_hash] : null;
}

/** The screen that has more about it. */
function placeOf({ type, data }: Notice): string[] | null {
  if (ABOUT_FUNDS.includes(type)) return ["funds"];
  if ("schedule_id" in data) return ["schedules", data.schedule_id];
  if ("destination_id" in data) return ["webhooks", data.destination_id];
  if ("alert_id" in data) return ["alerts"];
  if ("action" in data) return ["audit"];
  return "key_hash" in data ? ["keys"] : null;
}
