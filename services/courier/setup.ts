import type { StoredBinding } from "../../core/courier/config.ts";
import type { Identity } from "../../core/courier/slack/inbound.ts";
import { noteBot, readSetup } from "../../db/queries/courier-setup.ts";
import type { Context } from "../context.ts";
import { unseal } from "../keyring/envelope.ts";
import { Refreshed } from "../refreshed.ts";
import type { Platform } from "./platform.ts";
import type { Credentials } from "./slack/client.ts";
import { identifyBot, Slack } from "./slack/platform.ts";

export interface Secrets {
  botToken: string;
  signingSecret: string;
}

export interface Connection extends Credentials, Secrets {
  platform: "slack";
  /** Null if the platform could not be asked when it was saved. */
  bot: Identity | null;
  updatedAt: number;
}

export interface Binding extends StoredBinding {
  id: string;
  token: string | null;
  updatedAt: number;
}

interface Setup {
  connections: Map<string, Connection>;
  bindings: Binding[];
}

export const setup = new Refreshed("courier_refresh", async ({ db, config }): Promise<Setup> => {
  const rows = await readSetup(db);
  const connections = rows.connections.map(({ sealedSecrets, botUserId, botId, ...row }): Connection => {
    const secrets: Secrets = JSON.parse(
      unseal(config, { kind: "courier_connection", id: row.id }, sealedSecrets),
    );
    return { ...row, ...secrets, bot: botUserId === null ? null : { userId: botUserId, botId } };
  });
  const bindings = rows.bindings.map(({ id, settings, sealedToken, updatedAt }) => {
    const token = sealedToken && unseal(config, { kind: "courier_agent_token", id }, sealedToken);
    return { ...settings, id, token, updatedAt };
  });
  return { connections: new Map(connections.map((one) => [one.id, one])), bindings };
});

type Channel = Pick<Binding, "connection" | "channel">;

export function bindingIn({ bindings }: Setup, { connection, channel }: Channel): Binding | null {
  return bindings.find((one) => one.connection === connection && one.channel === channel) ?? null;
}

/** For an object, whose isolate may not have seen a binding that the Worker's has. */
export async function findBinding(ctx: Context, channel: Channel): Promise<Binding | null> {
  return bindingIn(await setup.recent(ctx), channel) ?? bindingIn(await setup.reload(ctx), channel);
}

export async function botOf(ctx: Context, connection: Connection): Promise<Identity> {
  if (connection.bot) return connection.bot;
  const bot = await identifyBot(ctx, connection);
  const { id, updatedAt } = connection;
  ctx.background("courier_bot", noteBot(ctx.db, { id, updatedAt, botUserId: bot.userId, botId: bot.botId }));
  connection.bot = bot;
  return bot;
}

/** Throws while there is no such connection, so that what is waiting for it is tried again. */
export async function platformOf(ctx: Context, id: string): Promise<Platform> {
  const connection =
    (await setup.recent(ctx)).connections.get(id) ?? (await setup.reload(ctx)).connections.get(id);
  if (!connection) throw new RangeError("the connection has been deleted");
  return new Slack(ctx, connection, await botOf(ctx, connection));
}
