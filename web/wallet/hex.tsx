import { CopyButton } from "../ui/code.tsx";
import { shortened } from "../ui/format.ts";

/** An address or a transaction's hash, by its two ends. */
export function Hex({ of }: { of: string }) {
  return (
    <code class="unbroken" title={of}>
      {shortened(of)}
    </code>
  );
}

export function Transaction({ hash }: { hash: string | null }) {
  if (!hash) return null;
  return (
    <span class="unbroken">
      <Hex of={hash} /> <CopyButton text={hash} />
    </span>
  );
}
