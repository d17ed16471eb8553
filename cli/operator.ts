import type { WrittenProvider } from "../core/catalogue/provider-spec.ts";
import { objectOrEmpty, parseObject } from "../core/json/types.ts";
import { Setup } from "../core/operations/reports.ts";
import type { ConfigFile } from "./config-file.ts";
import { reasonOf, UserError } from "./user-error.ts";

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

export interface JobRun {
  counts: Record<string, number>;
  failure: string | null;
}

export interface Reconciliation {
  accounts: number;
  mismatches: { account_id: string; kind: string; detail: string }[];
}

const NOT_OURS = "and not Waybill's JSON.";

/** The gateway is down or failing, so the same request may succeed later. */
export class Outage extends UserError {}

/** A client of a gateway's API, which turns its errors into one line. */
export class Operator {
  readonly #url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  /** Gives a reply that is a success, unread. */
  async send(method: string, path: string, body?: unknown, headers = {}): Promise<Response> {
    const isForm = body instanceof FormData;
    const response = await fetch(this.#url + path, {
      method,
      headers: {
        authorization: `Bearer ${this.#token}`,
        ...(!isForm && { "content-type": "application/json" }),
        ...headers,
      },
      body: isForm ? body : JSON.stringify(body),
      redirect: "error",
    }).catch(this.#lost);
    if (response.ok) return response;
    const reply = parseObject(await response.text().catch(this.#lost));
    const reason = objectOrEmpty(reply?.error).message ?? `status ${response.status}, ${NOT_OURS}`;
    throw new (response.status >= 500 ? Outage : UserError)(`${method} ${path}: ${reason}`);
  }

  async request<Reply>(method: string, path: string, body?: unknown, headers = {}): Promise<Reply> {
    const response = await this.send(method, path, body, headers);
    const reply = parseObject(await response.text().catch(this.#lost));
    if (reply) return reply as Reply;
    throw new UserError(`${method} ${path}: status ${response.status}, ${NOT_OURS}`);
  }

  async *download(path: string): AsyncIterable<Uint8Array> {
    const { body } = await this.send("GET", path);
    try {
      yield* body ?? [];
    } catch (error) {
      this.#lost(error);
    }
  }

  readonly #lost = (error: unknown): never => {
    throw new Outage(`cannot reach ${this.#url}: ${reasonOf(error)}`);
  };

  async data<Data>(method: string, path: string, body?: unknown, headers = {}): Promise<Data> {
    return (await this.request<{ data: Data }>(method, path, body, headers)).data;
  }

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

  async putProvider(id: string, spec: WrittenProvider): Promise<SavedProvider> {
    return (await this.request<{ data: SavedProvider }>("PUT", `/admin/providers/${id}`, spec)).data;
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

export function describeProvider(provider: SavedProvider): string {
  const { id, listing_error, prices_as_of } = provider;
  const notes = [
    describeModels(provider),
    ...(prices_as_of ? [`built-in prices are of ${prices_as_of}`] : []),
    ...(listing_error ? [`its model listing could not be read (${listing_error})`] : []),
  ];
  return `${id}: ${notes.join("; ")}`;
}

export function describeModels({ served, shadow, unpriced }: ModelLists): string {
  return [
    `${served.length} model${served.length === 1 ? "" : "s"}`,
    ...(shadow.length > 0 ? [`${shadow.length} more in shadow until they are promoted`] : []),
    ...(unpriced.length > 0 ? [`${unpriced.length} more not served until they have a price`] : []),
  ].join("; ");
}
