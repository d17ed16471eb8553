/** Thrown when a check has used up its steps. */
export class OverBudget extends Error {
  override readonly name = "OverBudget";
}

/** Counts work in steps, since a Worker's clock stands still while it computes. */
export class Budget {
  #left: number;

  constructor(steps: number) {
    this.#left = steps;
  }

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0) throw new OverBudget();
  }
}
