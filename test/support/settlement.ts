import { HOUR_MS } from "../../core/time.ts";
import { probeOf } from "./probe.ts";
import { answer, usage } from "./replies.ts";

export const SETTLEMENT = "/admin/settlement";

/** At the usual prices, $0.20 a call before any margin. */
export const DEAR = {
  reply: answer("Hello there.", usage(198_000, 1000)),
  spec: { context_length: 200_000 },
};

/** What a test does as the operator of a gateway that has `PROBE_WRAPPER`. */
export function bookkeeping(gateway) {
  const run = (job) => gateway.admin.data("POST", `/admin/jobs/${job}/run`);
  const read = async (path) => {
    await run("journal-backstop");
    return gateway.admin.data("GET", `${SETTLEMENT}/${path}`);
  };
  return {
    run,
    read,
    terms: ({ id }, body) => gateway.admin.data("PUT", `${SETTLEMENT}/providers/${id}`, body),
    royalty: ({ model }, body) =>
      gateway.admin.data("PUT", `${SETTLEMENT}/royalties/${encodeURIComponent(model)}`, body),
    payee: async (id) => (await read("payees?limit=1000")).find((payee) => payee.id === id),
    invoices: (id) => read(`invoices?payee=${id}`),
    async settle() {
      await run("journal-backstop");
      const { counts, failure } = await run("settlement");
      if (failure) throw new Error(failure);
      return counts;
    },
    /** Moves the Worker's clock to the start of the next such span, so that none ends during a test. Gives the time. */
    async next(spanMs = HOUR_MS) {
      const now = await probeOf(gateway).skip(0);
      await probeOf(gateway).skip(spanMs - (now % spanMs));
      return now - (now % spanMs) + spanMs;
    },
  };
}
