export interface LimiterApi {
  /** Grants up to `wanted` of the requests that are left in a caller's minute, and says how long that lasts. */
  take(caller: string, rpm: number, wanted: number): Promise<{ granted: number; lastsMs: number }>;
  /** True the first time only, and never from `expiresAt` on. */
  claim(id: string, expiresAt: number): Promise<boolean>;
  /** Remembers something until `expiresAt`, however often it was noted before. */
  note(id: string, expiresAt: number): Promise<void>;
  isNoted(id: string): Promise<boolean>;
}
