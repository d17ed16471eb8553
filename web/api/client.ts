import type { Routes } from "./routes.gen.d.ts";

/** Such as "GET /api/v1/keys/{hash}". `npm run types` writes them from the Worker's routes. */
export type RouteName = keyof Routes;
export type ReplyOf<Name extends RouteName> = Routes[Name]["reply"];
export type DataOf<Name extends RouteName> = ReplyOf<Name> extends { data: infer Data } ? Data : never;
export type ItemOf<Name extends RouteName> = DataOf<Name> extends (infer Item)[] ? Item : never;
export type BodyOf<Name extends RouteName> = Routes[Name] extends { body: infer Body } ? Body : never;

interface Extras {
  headers?: Record<string, string>;
  signal?: AbortSignal;
}
/** A body can also be a file, which is sent as it is. */
type OrFile<Parts> = { [Part in keyof Parts]: Part extends "body" ? Parts[Part] | Blob : Parts[Part] };
type Input<Name extends RouteName> = OrFile<Omit<Routes[Name], "reply">> & Extras;
type Args<Name extends RouteName> = Extras extends Input<Name> ? [Input<Name>?] : [Input<Name>];

interface AnyInput extends Extras {
  params?: Record<string, unknown>;
  query?: Record<string, unknown>;
  body?: unknown;
}

/** A refusal by the gateway, or with status 0 a failure to reach it. The message is fit to show. */
export class ApiError extends Error {
  readonly status: number;
  readonly type: string;
  readonly metadata: Record<string, unknown>;
  /** The request's field at fault, such as `caps.per_day_usd`. */
  readonly param: string | null;

  constructor(
    status: number,
    type: string,
    message: string,
    metadata: Record<string, unknown> = {},
    param: string | null = null,
  ) {
    super(message);
    [this.status, this.type, this.metadata, this.param] = [status, type, metadata, param];
  }
}

export const isNotFound = (error: unknown) => error instanceof ApiError && error.status === 404;

export interface Api {
  <Name extends RouteName>(route: Name, ...input: Args<Name>): Promise<ReplyOf<Name>>;
  /** For a reply that is a file or a stream, or whose headers matter. */
  raw<Name extends RouteName>(route: Name, ...input: Args<Name>): Promise<Response>;
}

/** `onRefused` is told when the gateway no longer takes the token. */
export function createApi(token: string | null, onRefused?: (error: ApiError) => void): Api {
  async function raw(route: string, input: AnyInput = {}): Promise<Response> {
    // A header cannot carry anything else, and fetch would report that as a failure of the network.
    if (token !== null && !/^[ -~]+$/.test(token))
      throw new ApiError(401, "invalid_api_key", "That has characters that no key has.");
    const response = await fetch(...requestOf(route, input, token)).catch((error) => {
      if (input.signal?.aborted) throw error;
      throw new ApiError(0, "unreachable", "The gateway could not be reached. Check your connection.");
    });
    if (response.ok) return response;
    const error = await errorOf(response);
    if (error.status === 401) onRefused?.(error);
    throw error;
  }
  const json = async (route: string, input?: AnyInput) => (await raw(route, input)).json();
  return Object.assign(json, { raw }) as Api;
}

export const publicApi = createApi(null);

/** An id may come from a link. No escape stops a browser from reading `..` as the way up to another route. */
function segmentOf(id: string): string {
  if (/^\.{0,2}$/.test(id)) throw new ApiError(404, "not_found", `Nothing can have the id "${id}".`);
  return encodeURIComponent(id);
}

function requestOf(route: string, input: AnyInput, token: string | null): [string, RequestInit] {
  const { params = {}, query = {}, body, signal } = input;
  const [method, pattern = ""] = route.split(" ");
  const path = pattern.replace(/\{(\w+)\}/g, (_, name) => segmentOf(String(params[name])));
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    if (value !== undefined && value !== null && value !== "") search.set(name, String(value));

  const isJson = body !== undefined && !(body instanceof FormData || body instanceof Blob);
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(isJson && { "content-type": "application/json" }),
    ...input.headers,
  };
  const sent = isJson ? JSON.stringify(body) : (body as BodyInit | undefined);
  // Without no-store, a browser may write an account's history to its disk.
  return [
    search.size ? `${path}?${search}` : path,
    { method, headers, body: sent, signal, cache: "no-store" },
  ];
}

async function errorOf(response: Response): Promise<ApiError> {
  const reply: { error?: Partial<ApiError> } | null = await response.json().catch(() => null);
  const { type = "unknown", message = `The gateway answered with status ${response.status}.` } =
    reply?.error ?? {};
  return new ApiError(response.status, type, message, reply?.error?.metadata, reply?.error?.param);
}

/** Every item of a list that is paged by cursor, a page at a time. */
export async function* eachPage<Item>(
  read: (cursor: string | undefined) => Promise<{ data: Item[]; next_cursor: string | null }>,
): AsyncGenerator<Item[]> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield page.data;
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
}

export async function allPages<Item>(read: Parameters<typeof eachPage<Item>>[0]): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of eachPage(read)) items.push(...page);
  return items;
}
