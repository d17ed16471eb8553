import { useSession } from "../../api/session.tsx";
import { Choice } from "../../ui/bits.tsx";
import { daysAgo, today } from "../../ui/days.ts";
import { go, hrefOf, usePlace } from "../../ui/router.ts";
import { whoseCalls } from "../activity/calls.ts";

const PERIODS = { "1": "Today", "7": "7 days", "30": "30 days", "90": "90 days" };
type Days = keyof typeof PERIODS;

/** A report's period, which is kept in the address: the query for it, and the control that changes it. */
export function usePeriod(screen: string) {
  const { may } = useSession();
  const asked = usePlace().query.get("days") ?? "";
  const days = Object.hasOwn(PERIODS, asked) ? (asked as Days) : "30";
  const show = (days: Days) => go(hrefOf([screen], { days }), { replace: true });
  return {
    query: { from: daysAgo(Number(days) - 1), to: today() },
    choice: <Choice label="Period" options={PERIODS} value={days} onChange={show} />,
    whose: whoseCalls(may),
  };
}
