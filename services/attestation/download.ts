import { readWithin } from "../bytes.ts";
import type { Context } from "../context.ts";
import { send } from "../egress.ts";

const MAX_BYTES = 1024 * 1024;

/** No evidence was had, so there is none to judge. The message is ours, and is published. */
export class Unreachable extends Error {
  override readonly name = "Unreachable";
}

interface Source {
  /** How the record names it. Its URL is not public. */
  name: string;
  headers?: Record<string, string>;
  signal: AbortSignal;
}

export async function download({ config }: Context, url: string, { name, headers = {}, signal }: Source) {
  const silent = () => {
    throw new Unreachable(`${name} ${signal.aborted ? "did not answer in time" : "could not be reached"}.`);
  };
  const response = await send(config, { url, chosenBy: "operator", headers, signal }).catch(silent);
  const bytes = response.ok ? await readWithin(response, MAX_BYTES).catch(silent) : null;
  if (bytes) return { bytes, text: new TextDecoder().decode(bytes), headers: response.headers };
  await response.body?.cancel();
  throw new Unreachable(
    `${name} answered with ${response.ok ? "more than 1 MB" : `status ${response.status}`}.`,
  );
}
