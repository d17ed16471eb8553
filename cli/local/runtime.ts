import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { Miniflare, type WorkerOptions } from "miniflare";
import { ROOT, readWranglerFile } from "../project.ts";
import { LOOPBACK } from "./http.ts";

interface RuntimeOptions {
  /** The Worker, as one module. */
  script: string;
  /** A module to run as the entry point instead. It can import the Worker from "./index.js". */
  wrapper?: string;
  port: number;
  objectsDir: string;
  variables: Record<string, string>;
  onLog(line: string): void;
  /** For a profiler or a debugger. */
  inspectorPort?: number;
}

export interface Runtime {
  url: string;
  /** Runs the jobs of one cron trigger. */
  fire(cron: string): Promise<void>;
  stop(): Promise<void>;
}

/** Runs a Worker in workerd, with the bindings of wrangler.toml. */
export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { compatibility_date, compatibility_flags, assets, durable_objects } = readWranglerFile();
  const objects = durable_objects.bindings.map(({ name, class_name }) => [
    name,
    { className: class_name, useSQLite: true },
  ]);
  const compatibility = { compatibilityDate: compatibility_date, compatibilityFlags: compatibility_flags };
  // Miniflare would put Workers of its own before and behind ours, and each adds to the time of every
  // call. So callers get a socket to the Worker itself, and the static assets are kept to one side.
  const gateway: WorkerOptions = {
    ...compatibility,
    name: "waybill",
    modules: [
      ...(options.wrapper
        ? [{ type: "ESModule", path: "wrapper.js", contents: options.wrapper } as const]
        : []),
      { type: "ESModule", path: "index.js", contents: options.script },
    ],
    bindings: options.variables,
    durableObjects: Object.fromEntries(objects),
    serviceBindings: { [assets.binding]: "assets" },
    unsafeDirectSockets: [{ host: LOOPBACK, port: options.port }],
    stripCfConnectingIp: false,
  };
  const site: WorkerOptions = {
    ...compatibility,
    name: "assets",
    modules: true,
    script: "export default {}",
    assets: { directory: join(ROOT, assets.directory) },
  };
  const miniflare = new Miniflare({
    workers: [gateway, site],
    durableObjectsPersist: options.objectsDir,
    host: LOOPBACK,
    // Otherwise Miniflare downloads a sample of Cloudflare's request metadata.
    cf: false,
    inspectorPort: options.inspectorPort,
    handleRuntimeStdio(stdout: Readable, stderr: Readable) {
      for (const input of [stdout, stderr]) createInterface({ input }).on("line", options.onLog);
    },
  });
  try {
    const { origin } = await miniflare.unsafeGetDirectURL();
    return {
      url: origin,
      async fire(cron) {
        const worker = (await miniflare.getWorker()) as unknown as {
          scheduled(trigger: { cron: string }): Promise<unknown>;
        };
        await worker.scheduled({ cron });
      },
      stop: () => miniflare.dispose(),
    };
  } catch (error) {
    await miniflare.dispose().catch(() => null);
    throw error;
  }
}
