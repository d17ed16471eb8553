import { existsSync } from "node:fs";
import { httpUrlOf } from "../flags.ts";
import { readRunningStack } from "../local/data-dir.ts";
import { UserError } from "../user-error.ts";

/** The flags of every command that talks to a gateway. */
export const DEPLOYMENT_OPTIONS = { url: { type: "string" }, data: { type: "string" } } as const;

export const DEPLOYMENT_USAGE = `  --url URL    the gateway; default WAYBILL_URL, and then the local stack
  --data DIR   the local stack's folder; default .waybill`;

export interface Deployment {
  url: string;
  token: string;
}

type Flags = { url?: string; data?: string };

function givenUrl({ url, data }: Flags): string | undefined {
  return url ?? (data ? undefined : process.env.WAYBILL_URL);
}

/** A deployed gateway, or the folder of a local stack, which need not be running. */
type Target = ({ kind: "deployed" } & Deployment) | { kind: "local"; dir: string };

export function findTarget(flags: Flags): Target {
  if (flags.url !== undefined && flags.data !== undefined)
    throw new UserError("give --url or --data, not both.");
  return givenUrl(flags) === undefined
    ? { kind: "local", dir: flags.data ?? ".waybill" }
    : { kind: "deployed", ...findDeployment(flags, "ADMIN_TOKEN") };
}

export function databaseUrlOf(flag: string | undefined): string {
  const url = flag ?? process.env.DATABASE_URL;
  if (!url) throw new UserError("give the database with --database-url or DATABASE_URL.");
  return url;
}

/** For a command that needs no token. */
export function findGateway(flags: Flags): string {
  const url = givenUrl(flags);
  return url === undefined ? findDeployment(flags, "ADMIN_TOKEN").url : httpUrlOf(url, "the gateway's URL");
}

/** A token is never a flag, which `ps` would show. The local stack's own are sent only to the local stack. */
export function findDeployment(flags: Flags, variable: "ADMIN_TOKEN" | "WAYBILL_API_KEY"): Deployment {
  const url = givenUrl(flags);
  const given = process.env[variable]?.trim();
  if (url === undefined) {
    const dir = flags.data ?? ".waybill";
    const local = existsSync(dir) ? readRunningStack(dir) : null;
    if (!local)
      throw new UserError(
        `no stack is running on ${dir}. Start one, or give a gateway with --url or WAYBILL_URL.`,
      );
    return {
      url: local.url,
      token: variable === "ADMIN_TOKEN" ? local.secrets.admin_token : given || (local.secrets.api_key ?? ""),
    };
  }
  httpUrlOf(url, "the gateway's URL");
  if (!given) throw new UserError(`set ${variable} for that gateway.`);
  return { url, token: given };
}
