/** One call more or less changes the chance of any noisy count by a factor of at most two. */
export const EPSILON = Math.LN2;

/** An anchor's decoys are this many, plus noise. The noise is below minus this once in 50 million draws. */
const MEAN_DECOYS = 24;

/** Gives 32 random bits. */
type RandomWord = () => number;

/**
 * Discrete Laplace noise: k has the chance 2^-|k| / 3. It is the difference of two runs of coin flips,
 * so it is exact. Noise drawn through floats can give its input away in the low bits.
 */
export function noise(random: RandomWord): number {
  return tailsBeforeHeads(random) - tailsBeforeHeads(random);
}

export function decoyCount(random: RandomWord): number {
  return Math.max(MEAN_DECOYS + noise(random), 0);
}

function tailsBeforeHeads(random: RandomWord): number {
  const tails = Math.clz32(random());
  return tails < 32 ? tails : tails + tailsBeforeHeads(random);
}
