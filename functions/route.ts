import type { z } from "zod";
import type { KeyState } from "../core/account/book.ts";
import type { ErrorStyle } from "../core/dialects/codec.ts";
import type { Grant } from "../core/inventory/declarations.ts";
import type { Permission } from "../core/keys/permissions.ts";
import type { Arrival } from "../core/lanes/lanes.ts";
import type { Context } from "../services/context.ts";
import type { KeyBearer } from "../services/keys/api-keys.ts";
import type { TokenSet } from "../services/tokens/sets.ts";

type Method = "get" | "post" | "put" | "patch" | "delete";

/** Who may use a route: anyone, the operator, the operator or their monitor, Telegram, Slack, or an API key with a permission. */
export type Access = "public" | "operator" | "monitor" | "telegram" | "slack" | Permission;

export interface AuthorizedKey extends KeyBearer {
  key: KeyState;
}

/** A model call's key is checked inside ADMIT, which saves a trip to the account. It may bring tokens instead. */
export type CallerFor<Of extends Access> = Of extends "public" | "operator" | "monitor" | "telegram" | "slack"
  ? null
  : Of extends "call"
    ? KeyBearer | TokenSet
    : AuthorizedKey;

type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined;

/** All that a handler gets. It never sees the request itself. */
export interface Input<Of extends Access, Params, Query, Body, Granted extends Reads> {
  ctx: Context;
  caller: CallerFor<Of>;
  params: Parsed<Params>;
  query: Parsed<Query>;
  /** A model call gets its body as bytes: the receipt covers them, and the pipeline checks them. */
  body: Granted extends { streamedAs: string }
    ? AsyncIterable<Uint8Array>
    : Of extends "call"
      ? Uint8Array
      : Parsed<Body>;
  /** Frees the body's bytes before the handler has ended. They must not be read after this. */
  releaseBody(): void;
  /** The caller's network address, if the platform gave one. Only a route that declares it gets this. */
  address: Granted extends { address: Grant } ? () => string | null : undefined;
  /** Those of the declared headers that were sent. */
  headers: Record<string, string>;
  arrival: Arrival;
  /** This gateway, as the caller named it. */
  origin(): string;
  signal: AbortSignal;
}

/** A model call that came with no key, to a gateway that sells calls one by one. */
export type Keyless = Input<"public", undefined, undefined, z.ZodCustom<Uint8Array>, Reads>;

/** What a route may read of a request, in words that the public inventory shows. */
export interface Reads {
  body?: Grant;
  /** The media type of a body too large to hold. The handler gets it as it arrives, and must bound and check it. */
  streamedAs?: string;
  address?: Grant;
  headers?: HeaderGrant[];
}

export interface HeaderGrant extends Grant {
  /** In lower case. */
  names: string[];
}

/** A body schema without a grant to read the body is a type error. */
type Granting<Body, Granted> = Body extends z.ZodType
  ? { reads: Granted & { body: Grant } }
  : { reads?: Granted };

interface Declaration<Of extends Access, Params, Query, Body, Reply> {
  method: Method;
  /** With `{name}` for each parameter. */
  path: string;
  summary: string;
  access: Of;
  params?: Params;
  query?: Query;
  body?: Body;
  reply: Reply;
  /** Default: application/json. */
  replyType?: string;
  /** The type of a streamed reply, if there can be one. */
  streamType?: string;
  /** Default: OpenAI's under /v1, and OpenRouter's elsewhere. */
  errors?: ErrorStyle;
  /** The status of a success. Default: 200. */
  status?: number;
  /** Default: MAX_REQUEST_BYTES. */
  maxBodyBytes?: number;
  /** May refuse a request before its path, query and body are looked at. The address is null unless it is declared. */
  gate?(ctx: Context, address: string | null): Promise<void>;
  /** Without this, a request that has no key is refused. */
  sell?(input: Keyless): Promise<Response>;
}

type Result<Reply extends z.ZodType> = z.input<Reply> | Response;

export interface Route extends Declaration<Access, z.ZodObject, z.ZodObject, z.ZodType, z.ZodType> {
  reads?: Reads;
  /** Its heading in the API reference. */
  area?: string;
  handle(input: Input<Access, z.ZodType, z.ZodType, z.ZodType, Reads | Required<Reads>>): unknown;
}

/** Declares a route. Its authentication, validation, OpenAPI entry and place in the inventory all come from this. */
export function route<
  Of extends Access,
  Reply extends z.ZodType,
  Params extends z.ZodObject | undefined = undefined,
  Query extends z.ZodObject | undefined = undefined,
  Body extends z.ZodType | undefined = undefined,
  Granted extends Reads = Reads,
>(
  declaration: Declaration<Of, Params, Query, Body, Reply> & { reads?: Granted } & NoInfer<
      Granting<Body, Granted>
    > & {
      handle(input: Input<Of, Params, Query, Body, Granted>): Result<Reply> | Promise<Result<Reply>>;
    },
): Route {
  return declaration as Route;
}
