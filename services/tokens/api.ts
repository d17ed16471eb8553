/** A call or an exchange, and the pool whose commit decides whether its claims are final. */
export interface Claimant {
  pool: string;
  id: string;
}

export interface Claimable {
  nullifier: string;
  redeemsUntil: number;
}

/** The Till object's methods. Each is safe to repeat. */
export interface TillApi {
  /**
   * Takes all of the tokens or none, and gives the claimants that are in the way. Those in `dead`
   * are known never to commit, and are not.
   */
  claim(tokens: Claimable[], claimant: Claimant, dead: string[]): Promise<Claimant[] | "expired">;
  read(nullifiers: string[]): Promise<(Claimant | null)[]>;
  free(nullifiers: string[], id: string): Promise<void>;
}
