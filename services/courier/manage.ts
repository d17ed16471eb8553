import { OPERATOR } from "../../core/account/journal.ts";
import type { AuditEvent } from "../../core/audit/events.ts";
import type { BindingSpec, ConnectionSpec, StoredBinding } from "../../core/courier/config.ts";
import { fail, WaybillError } from "../../core/errors.ts";
import { isUniqueViolation } from "../../db/client.ts";
import {
  deleteBinding,
  deleteConnection,
  saveBinding,
  saveConnection,
} from "../../db/queries/courier-setup.ts";
import type { Context } from "../context.ts";
import { seal } from "../keyring/envelope.ts";
import { identify } from "../keys/api-keys.ts";
import { PlatformFault } from "./platform.ts";
import { type Binding, type Connection, type Secrets, setup } from "./setup.ts";
import { BAD_TOKEN } from "./slack/client.ts";
import { identifyBot } from "./slack/platform.ts";

/** Every isolate holds them all. */
const MAX_CONNECTIONS = 100;
const MAX_BINDINGS = 1000;

export function byOperator(action: AuditEvent["action"], subject: string, details = {}): AuditEvent {
  return { at: Date.now(), actor: OPERATOR, action, subject, details };
}

function invalid(param: string, reason: string): never {
  return fail("invalid_request", `${param}: ${reason}.`, { param });
}

/** A token that Slack refuses is not saved. One that cannot be checked now is, so that a gateway can start without Slack. */
export async function putConnection(ctx: Context, id: string, spec: ConnectionSpec): Promise<Connection> {
  const { connections } = await setup.reload(ctx);
  const was = connections.get(id);
  if (!was && connections.size >= MAX_CONNECTIONS)
    fail("conflict", `There are ${MAX_CONNECTIONS} connections. Delete one.`);
  const { platform, api_url: apiUrl } = spec;
  const keptToken = was?.apiUrl === apiUrl ? was.botToken : null;
  const secrets: Secrets = {
    botToken:
      spec.bot_token ?? keptToken ?? invalid("bot_token", "is needed for a new connection or a new api_url"),
    signingSecret:
      spec.signing_secret ??
      was?.signingSecret ??
      invalid("signing_secret", "is needed for a new connection"),
  };
  const bot = await identifyBot(ctx, { id, apiUrl, ...secrets }).catch((error) => {
    if (error instanceof PlatformFault && [...BAD_TOKEN, "not_allowed_token_type"].includes(error.code))
      invalid("bot_token", `Slack refuses it (${error.code}). Use the app's Bot User OAuth Token`);
    return secrets.botToken === keptToken ? (was?.bot ?? null) : null;
  });
  if (bot?.botId === null) invalid("bot_token", "is not a bot's. Use the app's Bot User OAuth Token");

  const event = byOperator("courier.connection_saved", id, { platform });
  const sealedSecrets = seal(ctx.config, { kind: "courier_connection", id }, JSON.stringify(secrets));
  const row = { id, platform, apiUrl, updatedAt: event.at };
  await saveConnection(
    ctx.db,
    { ...row, sealedSecrets, botUserId: bot?.userId ?? null, botId: bot?.botId ?? null },
    event,
  );
  await setup.reload(ctx);
  return { ...row, ...secrets, bot };
}

export async function removeConnection(ctx: Context, id: string): Promise<void> {
  const { connections, bindings } = await setup.reload(ctx);
  if (!connections.has(id)) fail("not_found", "There is no connection with that id.");
  const user = bindings.find(({ connection }) => connection === id);
  if (user) fail("conflict", `The binding "${user.id}" uses this connection. Delete that first.`);
  await deleteConnection(ctx.db, byOperator("courier.connection_deleted", id));
  await setup.reload(ctx);
}

export async function putBinding(ctx: Context, id: string, spec: BindingSpec): Promise<Binding> {
  const { connections, bindings } = await setup.reload(ctx);
  const was = bindings.find((one) => one.id === id);
  if (!was && bindings.length >= MAX_BINDINGS)
    fail("conflict", `There are ${MAX_BINDINGS} bindings. Delete one.`);
  const { connection, channel } = spec;
  if (!connections.has(connection))
    invalid("connection", `there is none with the id "${connection}". Save it first`);

  const { agent, token } = await agentOf(ctx, spec.agent, was);
  const settings = { ...spec, agent };
  const event = byOperator("courier.binding_saved", id, { connection, channel, agent: agent.kind });
  const sealedToken = token && seal(ctx.config, { kind: "courier_agent_token", id }, token);
  const isUnmoved =
    was?.connection === connection && was.channel === channel && was.thread_ttl === spec.thread_ttl;
  const row = { id, connection, channel, settings, sealedToken, updatedAt: event.at };
  await saveBinding(ctx.db, row, isUnmoved ? [] : [spec, was ?? spec], event).catch((error) => {
    if (isUniqueViolation(error))
      fail("conflict", "Another binding has this channel on this connection. Edit that one.");
    throw error;
  });
  await setup.reload(ctx);
  return { ...settings, id, token, updatedAt: event.at };
}

async function agentOf(ctx: Context, given: BindingSpec["agent"], was: Binding | undefined) {
  const before = was?.agent;
  if (given.kind === "a2a") {
    const kept = before?.kind === "a2a" && before.url === given.url ? was?.token : null;
    const { token = kept ?? null, ...agent } = given;
    return { agent, token };
  }
  const { api_key, ...rest } = given;
  const earlier =
    before?.kind === "model" ? { account_id: before.account_id, key_hash: before.key_hash } : null;
  const payer = api_key
    ? await payerOf(ctx, api_key)
    : (earlier ?? invalid("agent.api_key", "is needed, to pay for the model"));
  return { agent: { ...rest, ...payer } satisfies StoredBinding["agent"], token: null };
}

/** A key that is stopped or disabled is taken, or a config file that names it would keep the gateway from starting. */
async function payerOf(ctx: Context, key: string) {
  const unknown = () => invalid("agent.api_key", "is not a key of this gateway's");
  const holder = await identify(ctx, key, () => null).catch((error) => {
    if (error instanceof WaybillError && error.problem.type === "invalid_api_key") unknown();
    throw error;
  });
  return { account_id: holder.accountId, key_hash: holder.keyHash };
}

export async function removeBinding(ctx: Context, id: string): Promise<void> {
  const was = (await setup.reload(ctx)).bindings.find((one) => one.id === id);
  await deleteBinding(
    ctx.db,
    was ?? fail("not_found", "There is no binding with that id."),
    byOperator("courier.binding_deleted", id),
  );
  await setup.reload(ctx);
}
