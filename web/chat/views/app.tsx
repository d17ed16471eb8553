import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import { useSession } from "../../api/session.tsx";
import { Empty } from "../../ui/bits.tsx";
import { Failure, Loaded, useLoad } from "../../ui/load.tsx";
import { Heading, Masthead, Page } from "../../ui/page.tsx";
import { Caller } from "../calls/caller.ts";
import { newChat, withSettings } from "../history/chat.ts";
import { Library } from "../history/library.ts";
import type { Settings } from "../history/shapes.ts";
import { Keeper } from "../vault/keeper.ts";
import { Composer } from "./composer.tsx";
import { type Desk, DeskContext, focusComposer, type Model } from "./context.ts";
import "./frame.css";
import { Sidebar } from "./sidebar.tsx";
import { Thread } from "./thread.tsx";
import { Toolbar } from "./toolbar.tsx";

export function App() {
  const { api, may, key, signOut } = useSession();
  const models = useLoad(async (signal) => {
    const { data } = await api("GET /api/v1/models", { query: { output_modalities: "text" }, signal });
    return data;
  });
  if (may("call") && models.value?.length) return <Workspace models={models.value} />;
  const action = (
    <button type="button" onClick={signOut}>
      Sign out
    </button>
  );
  return (
    <Page>
      <Heading title="Chat" />
      {may("call") ? (
        <Loaded from={models}>
          {() => <Empty title="There is no model to talk to">The operator has yet to add a provider.</Empty>}
        </Loaded>
      ) : (
        <Empty title="This key cannot call models" action={action}>
          Its scope is {key?.scope}. Sign in with another.
        </Empty>
      )}
    </Page>
  );
}

function useParts() {
  const { api } = useSession();
  const parts = useMemo(() => {
    const library = new Library();
    return { library, keeper: new Keeper(library), caller: new Caller(api, library) };
  }, []);
  const [, redraw] = useReducer<number, void>((round) => round + 1, 0);
  useLayoutEffect(() => {
    const { library, keeper, caller } = parts;
    const unwatch = library.watch(redraw);
    const warn = (event: Event) => keeper.hasUnsaved && event.preventDefault();
    keeper.onClosing = () => caller.stop();
    addEventListener("beforeunload", warn);
    return () => {
      unwatch();
      removeEventListener("beforeunload", warn);
      void keeper.leave();
    };
  }, []);
  return parts;
}

function Workspace({ models }: { models: Model[] }) {
  const { key } = useSession();
  const { library, keeper, caller } = useParts();
  const [dialog, setDialog] = useState<VNode | null>(null);
  const [chatId, setChatId] = useState<string | null>(null);
  // A new chat goes on with the models and the lane of the last one.
  const choice = useRef<Pick<Settings, "models" | "lane">>({
    models: [firstModel(models, key?.allowed_models ?? null)],
    lane: "public",
  });
  const stored = library.get("chat", chatId);
  const blank = useMemo(() => newChat(choice.current), [chatId, stored === undefined]);
  const chat = stored ?? blank;
  choice.current = { models: chat.settings.models, lane: chat.settings.lane };

  useLayoutEffect(() => {
    if (stored) return;
    // At first, and when the chat has been deleted or locked away, with whatever a dialog showed of it.
    library.put(blank);
    setChatId(blank.id);
    setDialog(null);
  }, [stored]);
  useEffect(() => {
    const unchecked = chat.calls.filter(
      ({ mark, receiptId }) => mark === "pending" || (mark === "unknown" && receiptId),
    );
    void caller.check(chat.id, unchecked);
  }, [chat.id]);

  function open(id: string) {
    setChatId(id);
    setDialog(null);
    focusComposer();
  }

  const desk: Desk = {
    library,
    keeper,
    caller,
    models,
    chat,
    writing: caller.writing(chat.id),
    set: (changes) => library.change(chat.id, (chat) => withSettings(chat, changes)),
    open,
    begin(folderId) {
      const fresh = newChat({ ...choice.current, folderId: folderId ?? null });
      library.put(fresh);
      open(fresh.id);
    },
    show: setDialog,
    hide: () => setDialog(null),
  };
  return (
    <DeskContext value={desk}>
      <div class="chat">
        <Masthead />
        <aside class="chat-aside" aria-label="Chats">
          <Sidebar key={keeper.state} />
        </aside>
        <main class="chat-main" tabIndex={-1}>
          <Toolbar />
          {keeper.trouble && <Failure error={keeper.trouble} />}
          <Thread key={`thread ${chat.id}`} />
          <Composer key={keeper.closings} />
        </main>
      </div>
      {dialog}
    </DeskContext>
  );
}

/** A model that the address names is taken as it is, so that the gateway says if there is no such model. */
function firstModel(models: Model[], allowed: string[] | null): string {
  const usable = models.find(({ id }) => allowed?.includes(id)) ?? models[0];
  return new URLSearchParams(location.search).get("model") || (usable?.id ?? "");
}
