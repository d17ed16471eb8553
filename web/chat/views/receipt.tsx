import { CopyButton } from "../../ui/code.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { ActionButton } from "../../ui/form.tsx";
import { exactUsd } from "../../ui/format.ts";
import { hrefOf } from "../../ui/router.ts";
import { Steps } from "../../ui/steps.tsx";
import { chargedFor } from "../history/chat.ts";
import type { Call, Chat } from "../history/shapes.ts";
import { useDesk } from "./context.ts";

/** Worst first: a reply that was continued has the worst mark of its calls. */
const MARKS = [
  { mark: "failed", tone: "bad", sign: "✕", words: "Receipt failed" },
  { mark: "pending", tone: "plain", sign: "", words: "Checking the receipt…" },
  { mark: "unknown", tone: "warn", sign: "?", words: "Not verified" },
  { mark: "signed", tone: "warn", sign: "?", words: "Signed, text not verified" },
  { mark: "verified", tone: "good", sign: "✓", words: "Verified" },
] as const;

const paidCalls = ({ calls }: Chat, replyId: string) =>
  calls.filter((call) => call.replyId === replyId && call.mark !== "free");

export function ReceiptMark({ replyId }: { replyId: string }) {
  const { chat, show } = useDesk();
  const calls = paidCalls(chat, replyId);
  const worst = MARKS.find(({ mark }) => calls.some((call) => call.mark === mark));
  if (!worst) return <span class="chat-cost">No charge</span>;
  if (worst.mark === "pending") return <span class="chat-cost">{worst.words}</span>;
  const isKnown = calls.every(({ costPico }) => costPico !== null);
  return (
    <>
      <button
        type="button"
        class={`chat-mark ${worst.tone}`}
        onClick={() => show(<ReceiptDialog replyId={replyId} />)}
      >
        <span aria-hidden="true">{worst.sign}</span>
        {worst.words}
      </button>
      <span class="chat-cost">{isKnown ? exactUsd(chargedFor(calls)) : "Cost unknown"}</span>
    </>
  );
}

function ReceiptDialog({ replyId }: { replyId: string }) {
  const { chat, hide } = useDesk();
  const calls = paidCalls(chat, replyId);
  return (
    <Dialog title={calls.length > 1 ? "Receipts" : "Receipt"} onClose={hide}>
      {calls.map((call, index) => (
        <section key={call.id} class="section">
          {calls.length > 1 && <h3>Part {index + 1}</h3>}
          <Steps steps={call.steps} />
          <CallActions call={call} />
        </section>
      ))}
      {calls.length === 0 && <p>No provider served the call, so it was free.</p>}
      <p class="faint small">
        This browser made these checks. A receipt shows what the gateway says it sent and charged, and not
        which model the provider really ran.
      </p>
    </Dialog>
  );
}

function CallActions({ call }: { call: Call }) {
  const { chat, caller } = useDesk();
  const href = `/console${hrefOf(call.receiptId ? ["activity", call.receiptId] : ["activity"])}`;
  return (
    <div class="row">
      {/* biome-ignore lint/security/noBlankTarget: the console is ours, and `opener` is what keeps it signed in */}
      <a class="button" href={href} target="_blank" rel="opener">
        Open in the console
      </a>
      {call.receipt && <CopyButton text={call.receipt} label="Copy the receipt" />}
      {call.mark === "unknown" && call.receiptId && (
        <ActionButton onClick={() => caller.check(chat.id, [call])}>Check again</ActionButton>
      )}
    </div>
  );
}
