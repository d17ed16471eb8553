import { Badge } from "../../ui/bits.tsx";
import type { Provider } from "./provider.ts";

export function ProviderStatus({ of }: { of: Provider }) {
  if (!of.enabled) return <Badge>Disabled</Badge>;
  if (of.out_of_credit_until) return <Badge tone="warn">Out of credit</Badge>;
  return of.probe_failed_at ? <Badge tone="bad">Failed its probe</Badge> : <Badge tone="good">Enabled</Badge>;
}
