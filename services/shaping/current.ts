import type { ShapingSettings } from "../../core/shaping/settings.ts";
import { settingsAsOf } from "../accounts/settings.ts";
import type { Payer } from "../calls/payer.ts";
import type { Context } from "../context.ts";

/** What would shape a payer's next call, for work that no ADMIT follows. It costs a trip to the account. */
export async function currentShaping(
  ctx: Context,
  payer: Payer,
): Promise<{ settings: ShapingSettings; line: string }> {
  const version = await payer.settingsVersion();
  const line = payer.line();
  return { settings: await settingsAsOf(ctx, payer.accountId, version), line };
}
