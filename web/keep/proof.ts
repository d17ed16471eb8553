import { checkCheckpoint, openEntry } from "../../core/proofs/log.ts";
import { refute, type Verdict, verdictOf } from "../../core/proofs/report.ts";
import { sha256Hex } from "../../core/sha256.ts";
import { ApiError, publicApi } from "../api/client.ts";

/** Hashes the inventory, and follows that hash up to the log's signed checkpoint. */
export function proveInventory(shown: string): Promise<Verdict> {
  return verdictOf(async (report) => {
    const file = await (await publicApi.raw("GET /keep/inventory.json")).arrayBuffer();
    const hash = sha256Hex(new Uint8Array(file));
    if (hash !== shown)
      refute("inventory.json does not have the hash shown here. If the gateway was just updated, reload.");
    report.proved("Your browser fetched inventory.json, and it has this hash.");

    const found = await publicApi("GET /tlog/lookup/{hash}", { params: { hash } }).catch((error) => {
      if (error instanceof ApiError && error.type === "not_found") return null;
      throw error;
    });
    if (!found)
      return report.notProved("That the log has this hash. A new version is entered within a minute.");
    const logKey = (await (await publicApi.raw("GET /tlog/key")).text()).trim();
    const entry = openEntry(
      found.data,
      checkCheckpoint({ ...found.data, log_key: logKey }, { logKey }, report),
    );
    if (entry.kind !== "inventory" || entry.sha256 !== hash)
      refute("The log's entry is not for this inventory.");
    report.proved(
      `Entry ${found.data.index} of the log has this hash, and its path leads to that checkpoint.`,
    );
  });
}
