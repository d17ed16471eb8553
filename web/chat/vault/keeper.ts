import { plural } from "../../ui/format.ts";
import { messageOf } from "../../ui/load.tsx";
import type { Library } from "../history/library.ts";
import { fromFile } from "../history/merge.ts";
import { deleteVault, exclusively, hasVault, NoVault } from "./database.ts";
import type { Vault } from "./vault.ts";

const NOT_SAVED = "The last change is not saved.";

/** What one tab tells the others. It has no content. */
type News = { kind: "saved"; id: string } | { kind: "created" | "locked" | "forgotten" };

/** Keeps a library in the vault, once the user has asked for that, and in step with other tabs. */
export class Keeper {
  state: "unknown" | "off" | "locked" | "open" = "unknown";
  /** Why something is not saved or could not be read. */
  trouble: string | null = null;
  /** How often the library has been emptied. A view that holds words of its own starts afresh with each. */
  closings = 0;
  /** Called before the library is emptied. */
  onClosing: () => void = () => {};
  private readonly library: Library;
  private vault: Vault | null = null;
  /** By id, the edition of the library in which each last changed. */
  private readonly unsaved = new Map<string, number>();
  private saving: Promise<void> = Promise.resolve();
  private readonly tabs = new BroadcastChannel("waybill-chat");

  constructor(library: Library) {
    this.library = library;
    library.onEdit = (id) => this.save([id]);
    this.tabs.onmessage = ({ data }) => this.hear(data).catch((error) => this.report(messageOf(error)));
    void hasVault().then((isThere) => this.become(isThere ? "locked" : "off"));
  }

  /** Whether closing the tab now would lose anything. */
  get hasUnsaved(): boolean {
    return this.vault ? this.unsaved.size > 0 : this.library.kept().some(({ kind }) => kind !== "deleted");
  }

  private get hasFailed(): boolean {
    return this.trouble?.startsWith(NOT_SAVED) ?? false;
  }

  async create(passphrase: string): Promise<void> {
    const { Vault } = await import("./vault.ts");
    await this.open(await Vault.create(passphrase));
    this.tell({ kind: "created" });
    // Otherwise a browser that is short of space may clear the history unasked.
    void navigator.storage.persist();
  }

  async unlock(passphrase: string): Promise<void> {
    const { Vault } = await import("./vault.ts");
    await this.open(await Vault.unlock(passphrase));
  }

  /** In every tab. */
  async lock(): Promise<void> {
    await this.close();
    this.tell({ kind: "locked" });
  }

  async forget(): Promise<void> {
    await exclusively(deleteVault);
    this.empty("off");
    this.tell({ kind: "forgotten" });
  }

  async exportFile(): Promise<Blob> {
    const { writeExport } = await import("./file.ts");
    if (!this.vault) throw new Error("Unlock the history first.");
    const items = this.library.kept().filter(({ kind }) => kind !== "deleted");
    return writeExport(this.vault.cipher, items);
  }

  /** Deletes nothing, and brings back what has been deleted here. Gives the number of chats in the file. */
  async importFile(file: Blob, passphrase: string): Promise<number> {
    const { vault } = this;
    const { readExport } = await import("./file.ts");
    const items = (await readExport(file, passphrase)).filter(({ kind }) => kind !== "deleted");
    if (!vault || this.vault !== vault) throw new Error("The history was locked, so nothing was imported.");
    this.library.absorb(items.map((item) => fromFile(this.library.item(item.id), item)));
    await this.save(items.map(({ id }) => id));
    if (this.hasFailed) throw new Error(`The file's chats are in this tab only. ${this.trouble}`);
    return items.filter(({ kind }) => kind === "chat").length;
  }

  /** What fails stays unsaved, and is tried again with the next change. */
  save(ids: string[] = []): Promise<void> {
    if (this.vault) for (const id of ids) this.unsaved.set(id, this.library.edition);
    this.saving = this.saving.then(() => this.writeUnsaved()).catch((error) => this.failed(error));
    return this.saving;
  }

  async leave(): Promise<void> {
    this.onClosing();
    await this.save();
    this.empty("unknown");
    this.tabs.close();
  }

  private async open(vault: Vault): Promise<void> {
    const fromThisTab = this.library.kept().map(({ id }) => id);
    // Set first, so that nothing that another tab saves during the reading is missed.
    this.vault = vault;
    const { items, damaged } = await vault.readAll().catch((error) => {
      this.vault = null;
      throw error;
    });
    if (this.vault !== vault) return;
    this.library.absorb(items);
    await this.save(fromThisTab);
    if (this.vault !== vault) return;
    if (damaged)
      this.report(`${plural(damaged, "record")} of the history could not be read. The rest is here.`);
    this.become("open");
  }

  private async writeUnsaved(): Promise<void> {
    const { vault, library, unsaved } = this;
    if (!vault || unsaved.size === 0) return;
    // Deletions go first, since they are how a user makes room for the rest.
    const rank = (id: string) => (library.get("deleted", id) ? 0 : 1);
    for (const [id, edition] of [...unsaved].sort(([a], [b]) => rank(a) - rank(b))) {
      const item = library.item(id);
      const merged = item && (await vault.save(item));
      if (this.vault !== vault) return;
      // A change during the write has another write waiting.
      if (unsaved.get(id) === edition) unsaved.delete(id);
      if (merged && merged !== item) library.absorb([merged]);
      this.tell({ kind: "saved", id });
    }
    if (this.hasFailed) this.report(null);
  }

  private failed(error: unknown): void {
    this.report(`${NOT_SAVED} ${messageOf(error) || "The browser has no room for it."}`);
    if (!(error instanceof NoVault)) return;
    // What is in memory is all that is left, and can be saved again under a new passphrase.
    this.vault = null;
    this.become("off");
  }

  private async close(): Promise<void> {
    this.onClosing();
    do await this.save();
    while (this.unsaved.size > 0 && !this.hasFailed);
    if (this.unsaved.size > 0) throw new Error("It was not locked, since that would lose what is not saved.");
    this.empty("locked");
  }

  private empty(state: Keeper["state"]): void {
    this.vault = null;
    this.onClosing();
    this.unsaved.clear();
    this.trouble = null;
    this.closings++;
    this.library.clear();
    this.become(state);
  }

  private async hear(news: News): Promise<void> {
    const { vault } = this;
    if (!vault) return this.become(news.kind === "forgotten" ? "off" : "locked");
    if (news.kind === "locked") return this.close();
    if (news.kind === "forgotten") return this.empty("off");
    const item = news.kind === "saved" && (await vault.read(news.id));
    if (item && this.vault === vault) this.library.absorb([item]);
  }

  private tell(news: News): void {
    this.tabs.postMessage(news);
  }

  private become(state: Keeper["state"]): void {
    this.state = state;
    this.library.notify();
  }

  private report(trouble: string | null): void {
    this.trouble = trouble;
    this.library.notify();
  }
}
