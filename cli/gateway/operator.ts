import type { WrittenProvider } from "../../core/catalogue/provider-spec.ts";
import { Setup } from "../../core/operations/reports.ts";
import type { ConfigFile } from "../files/config.ts";
import { UserError } from "../user-error.ts";
import { Client } from "./client.ts";

export interface ModelLists {
  served: string[];
  shadow: string[];
  unpriced: string[];
}

export interface SavedProvider extends ModelLists {
  id: string;
  prices_as_of: string | null;
  listing_error: string | null;
}

interface JobRun {
  counts: Record<string, number>;
  failure: string | null;
}

export interface Reconciliation {
  accounts: number;
  mismatches: { account_id: string; kind: string; detail: string }[];
}

/** A client with the operator's token. */
export class Operator extends Client {
  /** Commands ask this first, so it is where a wrong URL shows. */
  async setup(): Promise<Setup> {
    const { data } = Setup.safeParse(await this.data("GET", "/admin/setup"));
    if (!data) throw new UserError("GET /admin/setup: the reply is not a Waybill gateway's.");
    return data;
  }

  runJob(name: string): Promise<JobRun> {
    return this.data("POST", `/admin/jobs/${name}/run`);
  }

  reconcile(): Promise<Reconciliation> {
    return this.request("GET", "/admin/reconcile");
  }

  putProvider(id: string, spec: WrittenProvider): Promise<SavedProvider> {
    return this.data("PUT", `/admin/providers/${id}`, spec);
  }

  /** Sends what the file has. What it does not name is left as it is. */
  async apply({ settings, providers, courier }: ConfigFile): Promise<SavedProvider[]> {
    if (settings) await this.request("PUT", "/admin/settings", settings);
    const saved: SavedProvider[] = [];
    for (const [id, spec] of Object.entries(providers)) saved.push(await this.putProvider(id, spec));
    for (const kind of ["connections", "bindings"] as const) {
      for (const [id, spec] of Object.entries(courier?.[kind] ?? {}))
        await this.request("PUT", `/admin/courier/${kind}/${id}`, spec);
    }
    return saved;
  }
}
