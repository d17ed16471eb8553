import { createHash } from "node:crypto";
import { whyNotPublic } from "../../core/net/public-url.ts";
import { type ListFault, type SdnList, SdnReader } from "../../core/sanctions/sdn.ts";
import { MINUTE_MS } from "../../core/time.ts";
import type { Config } from "../../core/variables.ts";
import { send } from "../egress.ts";

/** OFAC's URL has one, to a signed link, and its older URL has two. */
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const DOWNLOAD_MS = 5 * MINUTE_MS;

type Settings = Pick<Config, "SANCTIONS_URL" | "ALLOW_LOOPBACK" | "ON_CLOUDFLARE">;

export type DownloadFault = ListFault | "unreachable" | "bad_redirect" | `status_${number}`;

export async function downloadList(
  config: Settings,
  transport = fetch,
): Promise<(SdnList & { sha256: string }) | DownloadFault> {
  const response = await follow(config, transport).catch(() => "unreachable" as const);
  if (typeof response === "string") return response;
  const [reader, hash] = [new SdnReader(), createHash("sha256")];
  try {
    for await (const bytes of response.body ?? []) {
      hash.update(bytes);
      const fault = reader.write(bytes);
      if (fault) return fault;
    }
  } catch {
    return "incomplete";
  }
  const list = reader.end();
  return typeof list === "string" ? list : { ...list, sha256: hash.digest("hex") };
}

async function follow(config: Settings, transport: typeof fetch): Promise<Response | DownloadFault> {
  const signal = AbortSignal.timeout(DOWNLOAD_MS);
  let url = new URL(config.SANCTIONS_URL);
  const { origin } = url;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const outbound = { url: url.href, chosenBy: "operator", headers: {}, signal } as const;
    const response = await send(config, outbound, transport);
    if (response.status === 200) return response;
    await response.body?.cancel();
    if (!REDIRECTS.includes(response.status)) return `status_${response.status}`;
    const location = response.headers.get("location");
    if (!location) break;
    url = new URL(location, url);
    // The operator chose only the first host.
    if (url.origin !== origin && whyNotPublic(url, config.ALLOW_LOOPBACK)) break;
  }
  return "bad_redirect";
}
