import { useMemo, useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Confirm } from "../../ui/dialog.tsx";
import { shortened } from "../../ui/format.ts";
import { latestUnder, pathTo, titleOf, withSettings } from "../history/chat.ts";
import { type Hit, search } from "../history/search.ts";
import type { Chat, ItemOfKind } from "../history/shapes.ts";
import { useDesk } from "./context.ts";
import { HistoryPanel } from "./history.tsx";
import { Icon, IconButton } from "./icon.tsx";
import { AnswersDialog, byName, NoteDialog, newNote } from "./notes.tsx";
import "./sidebar.css";

const PAGE = 50;

const lastAsked = ({ turns }: Chat) => turns.at(-1)?.at ?? 0;

export function Sidebar() {
  const { key, signOut } = useSession();
  const { library, keeper, begin, show, hide } = useDesk();
  const [query, setQuery] = useState("");
  const isSearch = query.trim() !== "";
  const hits = useMemo(
    () =>
      search(
        library.all("chat").sort((a, b) => lastAsked(b) - lastAsked(a)),
        query,
      ),
    [library.edition, query],
  );
  const folders = isSearch ? [] : library.all("folder").sort(byName);
  const inFolder = Map.groupBy(hits, ({ chat }) => library.get("folder", chat.settings.folderId)?.id);
  const loose = isSearch ? hits : (inFolder.get(undefined) ?? []);
  const askFirst = (
    <Confirm title="Sign out?" action="Sign out" onConfirm={signOut} onClose={hide}>
      What is in this tab has not been saved to the history, and will be lost.
    </Confirm>
  );
  return (
    <div class="chat-sidebar">
      <div class="chat-sidebar-top">
        <button type="button" onClick={() => begin()}>
          <Icon name="plus" /> New chat
        </button>
        <IconButton
          icon="folder"
          label="New folder"
          onClick={() => show(<NoteDialog note={newNote("folder")} onClose={hide} />)}
        />
        <IconButton icon="mark" label="Saved answers" onClick={() => show(<AnswersDialog />)} />
      </div>
      <input
        type="search"
        aria-label="Search the chats"
        placeholder="Search"
        autocomplete="off"
        value={query}
        onInput={(event) => setQuery(event.currentTarget.value)}
      />
      <nav class="chat-groups" aria-label="History">
        {folders.map((folder) => (
          <Folder key={folder.id} folder={folder} hits={inFolder.get(folder.id) ?? []} />
        ))}
        {loose.length > 0 && (
          <div>
            <p class="label">{isSearch ? "Found" : "Chats"}</p>
            <Chats hits={loose} />
          </div>
        )}
        {hits.length === 0 && (
          <p class="faint small">
            {isSearch
              ? "No chat has those words."
              : `${keeper.state === "locked" ? "Once unlocked, your" : "Your"} chats will be listed here.`}
          </p>
        )}
      </nav>
      <HistoryPanel />
      <div class="chat-who">
        <span>{key && shortened(key.name)}</span>
        <button type="button" class="quiet" onClick={() => (keeper.hasUnsaved ? show(askFirst) : signOut())}>
          Sign out
        </button>
      </div>
    </div>
  );
}

function Folder({ folder, hits }: { folder: ItemOfKind<"folder">; hits: Hit[] }) {
  const { begin, show, hide } = useDesk();
  return (
    <section aria-label={folder.name}>
      <div class="chat-folder">
        <Icon name="folder" />
        <strong>{folder.name}</strong>
        <IconButton icon="plus" label={`New chat in ${folder.name}`} onClick={() => begin(folder.id)} />
        <IconButton
          icon="sliders"
          label={`Edit ${folder.name}`}
          onClick={() => show(<NoteDialog note={folder} onClose={hide} />)}
        />
      </div>
      <Chats hits={hits} />
    </section>
  );
}

function Chats({ hits }: { hits: Hit[] }) {
  const { chat: current, library, open } = useDesk();
  const [shown, setShown] = useState(PAGE);
  function go({ chat, turnId }: Hit) {
    if (turnId && !pathTo(chat, chat.settings.leafId).some(({ id }) => id === turnId))
      library.change(chat.id, (chat) => withSettings(chat, { leafId: latestUnder(chat, turnId) }));
    open(chat.id);
  }
  return (
    <ul class="chat-list">
      {hits.slice(0, shown).map((hit) => (
        <li key={hit.chat.id}>
          <button type="button" aria-current={hit.chat.id === current.id} onClick={() => go(hit)}>
            <span>{titleOf(hit.chat)}</span>
            {hit.excerpt && <small>{hit.excerpt}</small>}
          </button>
        </li>
      ))}
      {hits.length > shown && (
        <li>
          <button type="button" class="quiet" onClick={() => setShown(shown + PAGE)}>
            Show more
          </button>
        </li>
      )}
    </ul>
  );
}
