/** One API key's entries, in its Cache object or in Redis. A store is sent only digests and sealed bytes. */
export interface CacheApi {
  read(id: string): Promise<Uint8Array | null>;
  /** False if the key has no room left. */
  write(id: string, sealed: Uint8Array, expiresAt: number): Promise<boolean>;
}
