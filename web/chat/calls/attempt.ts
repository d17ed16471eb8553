import type { Pico } from "../../../core/money/pico.ts";
import { type Api, ApiError } from "../../api/client.ts";
import { withCall, withReply } from "../history/chat.ts";
import type { Library } from "../history/library.ts";
import type { Call, Reply } from "../history/shapes.ts";
import type { Exchange, Finding } from "./check.ts";
import { explain, type Opened, openStream } from "./open.ts";
import { Reading } from "./reading.ts";
import type { Request } from "./request.ts";
import { FREE, settle } from "./settle.ts";

const SAVE_EVERY_MS = 3000;

/** A long reply is drawn less often, so that drawing never takes more than a share of the time. */
const pauseFor = (letters: number) => Math.min(30 + letters / 400, 1000);

/** One call: it writes a reply into a chat, and then finds out what that cost. */
export class Attempt {
  /** False from the reply's end, or from Stop. Its receipt comes later. */
  isWriting = true;
  readonly chatId: string;
  /** As it was before this call. */
  readonly reply: Reply;
  private readonly api: Api;
  private readonly library: Library;
  private readonly reading = new Reading();
  private readonly abort = new AbortController();
  private hasBegun = false;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private savedAt = Date.now();

  constructor(api: Api, library: Library, chatId: string, reply: Reply) {
    [this.api, this.library, this.chatId, this.reply] = [api, library, chatId, reply];
  }

  /** Before the headers, the request is left to run: they name the receipt, by which it may yet be charged. */
  stop(): void {
    this.end("stopped");
    if (this.hasBegun) this.abort.abort();
  }

  end(ending: string, note: string | null = null): void {
    if (!this.isWriting) return;
    this.isWriting = false;
    clearTimeout(this.timer);
    this.write({ ending, note });
  }

  async run(callId: string, request: Request, maxCostPico: Pico | null): Promise<void> {
    const record = (changes: Partial<Call>) =>
      this.library.change(this.chatId, (chat) => withCall(chat, callId, changes));
    const control = { signal: this.abort.signal, isWanted: () => this.isWriting };
    const opened = await openStream(this.api, request, maxCostPico, control).catch((error) =>
      this.refused(error),
    );
    if ("mark" in opened) return record(opened);

    const receiptId = opened.response.headers.get("x-receipt-id");
    record({ receiptId });
    await this.read(opened.response);
    const { error, hasEnded, finishReason, receipt } = this.reading;
    if (error && receipt)
      this.end("error", "The reply broke off before its end. What was written is charged.");
    else if (error || !hasEnded)
      this.end("error", error ?? "The connection was lost before the reply's end.");
    else this.end(finishReason ?? "stop", finishReason === "length" ? opened.note : null);
    record(await settle(this.api, { receiptId, receipt }, await this.exchangeOf(opened)));
  }

  private async refused(error: unknown): Promise<Finding> {
    this.end("error", explain(error));
    // Only the gateway's own refusal shows that nothing was charged.
    const wasRefused = error instanceof ApiError && error.status > 0 && error.type !== "unknown";
    return wasRefused ? FREE : settle(this.api, { receiptId: null, receipt: null });
  }

  private async read({ body }: Response): Promise<void> {
    this.hasBegun = true;
    if (!this.isWriting || !body) return this.abort.abort();
    const reader = body.getReader();
    for (;;) {
      // A stream that breaks has no last event, and is reported for that.
      const chunk = await reader.read().catch(() => null);
      if (!chunk?.value || !this.isWriting) return;
      this.reading.push(chunk.value);
      this.timer ??= setTimeout(() => this.draw(), pauseFor(this.reading.text.length));
    }
  }

  private draw(): void {
    this.timer = undefined;
    const isPassing = Date.now() - this.savedAt < SAVE_EVERY_MS;
    if (!isPassing) this.savedAt = Date.now();
    if (this.library.get("chat", this.chatId)) this.write({}, isPassing);
    else this.stop();
  }

  private write(changes: Partial<Reply>, isPassing = false): void {
    const { id, text, reasoning } = this.reply;
    const grown = {
      text: text + this.reading.text,
      reasoning: reasoning + this.reading.reasoning,
      ...changes,
    };
    this.library.change(this.chatId, (chat) => withReply(chat, id, grown), { isPassing });
  }

  private async exchangeOf({ request, response }: Opened): Promise<Exchange> {
    const { chunks, hasEnded } = this.reading;
    const bytes = new Uint8Array(await new Blob(chunks).arrayBuffer());
    return { salt: response.headers.get("x-receipt-salt") ?? "", request, response: bytes, hasEnded };
  }
}
