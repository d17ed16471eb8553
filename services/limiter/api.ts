export interface LimiterApi {
  /** Counts a request. Gives 0 if it is within `rpm`, and otherwise the milliseconds until one will be. */
  count(caller: string, rpm: number): Promise<number>;
  /** True the first time only, and never from `expiresAt` on. */
  claim(id: string, expiresAt: number): Promise<boolean>;
}
