import { get, promisifyRequest, type UseStore } from "idb-keyval";

const STORE = "records";
export const LOCK = "lock";

export class NoVault extends Error {
  constructor() {
    super("The history is no longer in this browser. It was forgotten, or the site's data was cleared.");
  }
}

/**
 * Unlike idb-keyval's own, it makes the database only when told to, and keeps no connection open that
 * would stop another tab from deleting it.
 */
function storeOf({ mayCreate }: { mayCreate: boolean }): UseStore {
  return async (mode, use) => {
    const request = indexedDB.open("waybill-chat");
    request.onupgradeneeded = () =>
      mayCreate ? request.result.createObjectStore(STORE) : request.transaction?.abort();
    const database = await promisifyRequest(request).catch((error) => {
      throw error?.name === "AbortError" ? new NoVault() : error;
    });
    try {
      return await use(database.transaction(STORE, mode).objectStore(STORE));
    } finally {
      database.close();
    }
  };
}

export const records = storeOf({ mayCreate: false });
export const newRecords = storeOf({ mayCreate: true });

/** A browser that forbids storage has none. */
export async function hasVault(): Promise<boolean> {
  return (await get(LOCK, records).catch(() => undefined)) !== undefined;
}

export async function deleteVault(): Promise<void> {
  await promisifyRequest(indexedDB.deleteDatabase("waybill-chat"));
}

/** One tab at a time. */
export function exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
  return navigator.locks.request("waybill-chat", work) as Promise<Result>;
}
