import * as z from "zod";
import { EXPOSITION_TYPE, exposition } from "../../core/status/prometheus.ts";
import { gatherMetrics } from "../../services/status/metrics.ts";
import { route } from "../route.ts";

export const metrics = route({
  method: "get",
  path: "/metrics",
  summary: "Read the gateway's metrics, in Prometheus's text format",
  access: "monitor",
  reply: z.string(),
  replyType: "text/plain",
  async handle({ ctx }) {
    const headers = { "content-type": EXPOSITION_TYPE, "cache-control": "no-store" };
    return new Response(exposition(await gatherMetrics(ctx)), { headers });
  },
});
