import { Dialog } from "../../ui/dialog.tsx";
import { usd } from "../../ui/format.ts";
import { Snippets } from "../../ui/snippets.tsx";
import { requestFor } from "../calls/request.ts";
import { chargedFor, newReply, pathTo, titleOf } from "../history/chat.ts";
import type { Turn } from "../history/shapes.ts";
import { useDesk } from "./context.ts";
import { IconButton } from "./icon.tsx";
import { CapDialog, SettingsDialog } from "./settings.tsx";
import { Sidebar } from "./sidebar.tsx";

export function Toolbar() {
  const { chat, show } = useDesk();
  const { capPico } = chat.settings;
  return (
    <header class="chat-toolbar">
      <span class="chat-narrow">
        <IconButton icon="menu" label="Chats" onClick={() => show(<Drawer />)} />
      </span>
      <h1>{titleOf(chat)}</h1>
      <button type="button" class="quiet chat-spend" onClick={() => show(<CapDialog />)}>
        <span class="unseen">Spending cap: </span>
        {usd(chargedFor(chat.calls))} {capPico === null ? "· no cap" : `of ${usd(BigInt(capPico))}`}
      </button>
      <IconButton icon="code" label="Copy as code" onClick={() => show(<CodeDialog />)} />
      <IconButton icon="sliders" label="Chat settings" onClick={() => show(<SettingsDialog />)} />
    </header>
  );
}

function Drawer() {
  const { hide } = useDesk();
  return (
    <div class="chat-drawer">
      <Dialog title="Chats" onClose={hide}>
        <Sidebar />
      </Dialog>
    </div>
  );
}

const EXAMPLE: Turn = { id: "", parentId: null, at: 0, text: "Hello", pictureIds: [], replyIds: [] };

function CodeDialog() {
  const { chat, library, hide } = useDesk();
  const { leafId, folderId, models } = chat.settings;
  const path = leafId ? pathTo(chat, leafId) : [EXAMPLE];
  const instructions = library.get("folder", folderId)?.text;
  return (
    <Dialog title="Copy as code" isWide onClose={hide}>
      <p class="faint small">
        This chat up to your last message, as one call to {models[0]}. The chat's cap is no part of it.
      </p>
      <Snippets call={requestFor(chat, path, newReply(models[0] ?? ""), instructions)} />
    </Dialog>
  );
}
