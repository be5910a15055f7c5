// Simulated evals. A world draws one case: its true chance of success in each arm.

/** Mulberry32: numbers from 0 up to 1 that depend only on the seed. */
export function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let t = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Spreads of case difficulty: each has a way to draw a case's chance, and the mean of those. */
export const SPREADS = {
  "all at 95%": { mean: 0.95, draw: () => 0.95 },
  "all at 80%": { mean: 0.8, draw: () => 0.8 },
  "all at 55%": { mean: 0.55, draw: () => 0.55 },
  "mostly easy": { mean: 0.85, draw: (random) => random() ** (0.15 / 0.85) },
  "easy or hard": { mean: 0.8, draw: (random) => (random() < 0.8 ? 0.97 : 0.12) },
  "evenly spread": { mean: 0.5, draw: (random) => random() },
  "always or never": { mean: 0.8, draw: (random) => (random() < 0.8 ? 1 : 0) },
};

export const unchanged = (spread) => (random) => {
  const chance = spread.draw(random);
  return [chance, chance];
};

/** Each case, with chance `share`, gets a new difficulty from the same spread. */
export const reshuffled = (spread, share) => (random) => {
  const chance = spread.draw(random);
  return [chance, random() < share ? spread.draw(random) : chance];
};

/** No mean effect, but lopsided: `share` of the cases gain 80 points and all others pay for it. */
export const fewGain = (share) => (random) =>
  random() < share ? [0.1, 0.9] : [0.95, 0.95 - (0.8 * share) / (1 - share)];

/** The mean falls by `drop`, because every case loses the same share of its successes. */
export const allSlip = (spread, drop) => (random) => {
  const chance = spread.draw(random);
  return [chance, chance * (1 - drop / spread.mean)];
};

/** The mean falls by `drop`, because some cases always fail and the others do not move. */
export const someBreak = (spread, drop) => (random) => {
  const chance = spread.draw(random);
  return [chance, random() < drop / spread.mean ? 0 : chance];
};

/** One eval's scores. `errors` is the share of trials that the provider fails, in each arm. */
export function runEval(world, random, { cases = 50, trials = 5, errors = [0, 0] } = {}) {
  const score = (chance, errorRate) => {
    let [right, answered] = [0, 0];
    for (let trial = 0; trial < trials; trial++) {
      if (errorRate > 0 && random() < errorRate) continue;
      answered++;
      if (random() < chance) right++;
    }
    return right / answered;
  };
  return Array.from({ length: cases }, () => {
    const [baseline, candidate] = world(random);
    return { baseline: score(baseline, errors[0]), candidate: score(candidate, errors[1]) };
  }).filter(({ baseline, candidate }) => !Number.isNaN(baseline + candidate));
}
