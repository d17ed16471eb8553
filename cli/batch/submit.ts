import { openAsBlob } from "node:fs";
import { open } from "node:fs/promises";
import { basename } from "node:path";
import { ENDPOINTS } from "../../core/batches/batch.ts";
import { parseObject } from "../../core/json/types.ts";
import { MAX_BATCH_BYTES } from "../../core/limits.ts";
import { type Client, patiently } from "../gateway/client.ts";
import { reasonOf, UserError } from "../user-error.ts";
import type { RemoteBatch } from "./follow.ts";

export async function submit(gateway: Client, path: string, endpoint?: string): Promise<RemoteBatch> {
  const firstUrl = await urlOfFirstLine(path).catch((error) => {
    throw new UserError(`cannot read ${path}: ${reasonOf(error)}`);
  });
  const form = new FormData();
  form.set("purpose", "batch");
  form.set("file", await openAsBlob(path), basename(path));
  const { id } = await gateway.request<{ id: string }>("POST", "/v1/files", form);
  const terms = {
    input_file_id: id,
    endpoint: endpoint ?? ENDPOINTS.find((known) => known === firstUrl) ?? ENDPOINTS[0],
  };
  // With the key, a request whose answer was lost gives its batch when it is sent again.
  return patiently(() => gateway.request("POST", "/v1/batches", terms, { "idempotency-key": id }));
}

/** Whatever is wrong with the line, the gateway will say. */
async function urlOfFirstLine(path: string): Promise<unknown> {
  const file = await open(path);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new Error("it is not a regular file.");
    if (stats.size > MAX_BATCH_BYTES)
      throw new Error(`it is over ${MAX_BATCH_BYTES / 1024 / 1024} MB. Split it.`);
    for await (const line of file.readLines()) if (line.trim()) return parseObject(line.trim())?.url;
  } finally {
    await file.close();
  }
}
