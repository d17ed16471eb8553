import type { Api, DataOf } from "../../api/client.ts";

export interface Wanted {
  from: string;
  to: string;
  /** Set to have that month's statement too. */
  month?: string;
}

export interface Progress {
  doing: "Fetching" | "Checking";
  done: number;
  parts: number;
}

export interface Pack {
  about: DataOf<"GET /api/v1/proof-pack">["manifest"]["pack"];
  statement: File | null;
  /** As files, which a browser can keep off its heap. */
  parts: File[];
}

export async function fetchPack(
  api: Api,
  { from, to, month }: Wanted,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<Pack> {
  const fileOf = (name: string, data: unknown) =>
    new File([JSON.stringify({ data })], `pack-${month ?? `${from}-${to}`}-${name}.json`, {
      type: "application/json",
    });
  // This goes first, so that the pack has all that a running month's statement bills.
  const stated = month && (await api("GET /api/v1/statements/{month}", { params: { month }, signal }));
  const statement = stated ? fileOf("statement", stated.data) : null;
  const parts: File[] = [];
  for (let cursor = ""; ; ) {
    const { data, next_cursor } = await api("GET /api/v1/proof-pack", {
      query: { from, to, cursor },
      signal,
    });
    parts.push(fileOf(`part-${String(data.manifest.part).padStart(4, "0")}`, data));
    onProgress({ doing: "Fetching", done: parts.length, parts: data.manifest.parts });
    if (!next_cursor) return { about: data.manifest.pack, statement, parts };
    cursor = next_cursor;
  }
}
