import * as z from "zod";
import { fail } from "../../core/errors.ts";
import { LogProof } from "../../core/proofs/formats.ts";
import { findEntries, readEntries } from "../../db/queries/tlog.ts";
import { readHead, signHead } from "../../services/tlog/checkpoint.ts";
import { proveConsistency, proveEntry } from "../../services/tlog/proofs.ts";
import { route } from "../route.ts";
import { AtSize, HashParam, LogSize } from "./shapes.ts";

export const lookUpEntry = route({
  method: "get",
  path: "/tlog/lookup/{hash}",
  summary: "Find an entry by the hash that it commits to, or by its leaf hash, with its inclusion proof",
  access: "public",
  params: z.object({ hash: HashParam }),
  query: AtSize,
  reply: z.object({ data: LogProof }),
  async handle({ ctx, params, query }) {
    const [row] = await findEntries(ctx.db, [params.hash]);
    if (!row)
      fail(
        "not_found",
        "The log has no entry for that hash. A new one is added within a minute, and an anchor within an hour.",
      );
    return { data: await proveEntry(ctx, row, query.size) };
  },
});

export const getInclusion = route({
  method: "get",
  path: "/tlog/inclusion/{index}",
  summary: "Read an entry, with its inclusion proof",
  access: "public",
  params: z.object({ index: LogSize }),
  query: AtSize,
  reply: z.object({ data: LogProof }),
  async handle({ ctx, params: { index }, query }) {
    const [row] = await readEntries(ctx.db, index, index + 1);
    if (!row) fail("not_found", "The log has no entry at that index. GET /tlog/checkpoint gives its size.");
    return { data: await proveEntry(ctx, row, query.size) };
  },
});

export const getConsistency = route({
  method: "get",
  path: "/tlog/consistency/{from}",
  summary: "Prove that the log still begins with the entries that it had at an earlier size",
  access: "public",
  params: z.object({ from: LogSize }),
  query: AtSize,
  reply: z.object({ data: z.object({ from: z.int(), hashes: z.array(z.string()), checkpoint: z.string() }) }),
  async handle({ ctx, params: { from }, query }) {
    const head = await readHead(ctx, query.size);
    return {
      data: { from, hashes: await proveConsistency(ctx, from, head), checkpoint: await signHead(ctx, head) },
    };
  },
});
