/** How often each thing goes wrong with a message. */
const ODDS = { lost: 0.02, replyLost: 0.02, late: 0.01, duplicated: 0.01 };
const MAX_LATE_MS = 20_000;

/** Carries requests, and loses, delays and repeats them. A sender that is told of a failure cannot tell which it was. */
export class Network {
  isCalm = false;
  /** Faults come in storms, in which one call may meet several. */
  isStormy = false;
  counts = { lost: 0, replyLost: 0, late: 0, duplicated: 0 };
  #world;
  #random;

  constructor(world, random) {
    [this.#world, this.#random] = [world, random];
  }

  /** `serve` is run as the request arrives, and given functions by which to answer it, then or later. */
  send(name, serve, failure) {
    const { below } = this.#random;
    const fault = Object.keys(ODDS).find(
      (kind) => !this.isCalm && this.#random.chance(ODDS[kind] * (this.isStormy ? 10 : 1)),
    );
    if (fault) this.counts[fault]++;
    const soon = (what, run) => this.#world.after(below(5), what, run);
    const unheard = () => serve({ answer() {}, fail() {} });
    return new Promise((resolve, reject) => {
      const fail = () => soon(`${name} fails`, () => reject(failure()));
      const answer =
        fault === "replyLost" ? fail : (value) => soon(`${name} is answered`, () => resolve(value));
      if (fault === "late" || fault === "duplicated")
        this.#world.after(
          below(this.#random.oneOf([50, 1000, MAX_LATE_MS])),
          `${name} arrives late`,
          unheard,
        );
      if (fault === "lost" || fault === "late") fail();
      else soon(`${name} arrives`, () => serve({ answer, fail }));
    });
  }
}
