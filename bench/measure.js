import { execFileSync } from "node:child_process";
import { join } from "node:path";

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/**
 * Runs every contestant once a round, starting with a different one each time, so that a change in
 * the machine's speed hits all alike. Each returns its own time. Gives the times by contestant.
 */
export async function interleave(contestants, rounds) {
  const entries = Object.entries(contestants);
  const times = Object.fromEntries(entries.map(([name]) => [name, []]));
  for (let round = 0; round < rounds; round += 1) {
    for (let turn = 0; turn < entries.length; turn += 1) {
      const [name, run] = entries[(round + turn) % entries.length];
      times[name].push(await run());
    }
  }
  return times;
}

/** The median of each round's ratio, and each side's median. */
export function compare(ours, theirs, unit) {
  const ratio = median(ours.map((time, round) => time / theirs[round]));
  const shown = (times) => `${Number(median(times).toPrecision(3))} ${unit}`;
  return { ratio, detail: `${shown(ours)} against ${shown(theirs)}` };
}

export function row(work, { ratio, detail }) {
  console.log(`| ${work} | ${ratio.toFixed(ratio < 0.2 ? 3 : 2)}x | ${detail} |`);
}

export function skipped(work, reason) {
  console.log(`| ${work} | | skipped: ${reason} |`);
}

/** A fresh process for each measurement, so that none inherits another's compiled code or heap. */
export function worker(name, ...args) {
  const script = join(import.meta.dirname, "workers", `${name}.js`);
  return JSON.parse(
    execFileSync(process.execPath, ["--expose-gc", script, ...args], { encoding: "utf8" }),
  );
}

export function seconds(work) {
  const start = performance.now();
  work();
  return (performance.now() - start) / 1000;
}
