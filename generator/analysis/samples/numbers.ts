import { inRange, rangeOf, stepOf, times, type Range } from "../prover/numbers.js";
import type { Shape } from "../prover/shape.js";

/** Numbers to try for a shape, starting from one that differs with `count`. */
export function* numberCandidates(
  shape: Shape,
  count: number,
  boundaries: number[],
): Generator<number> {
  const range = rangeOf(shape);
  const { low, high } = range;
  const step = stepOf(range);
  const unit = step ?? 1;
  const width = high.value - low.value;
  const turn = count % Math.max(1, Math.floor(width / unit));
  // A fraction shows an adapter that rounds.
  if (step === undefined) yield count + 1.5;
  if (step !== undefined && step < 1) yield times(Math.ceil((count + 1.25) / step), step);
  yield times(Math.ceil((count + 1) / unit) + (unit > 1 ? count : 0), unit);
  if (step === undefined && width <= 2)
    yield Number((low.value + width / (count + 2)).toPrecision(4));
  const lowest = edge(range, "low");
  const highest = edge(range, "high");
  if (lowest !== undefined) yield* [times(Math.ceil(lowest / unit) + turn, unit), lowest];
  if (highest !== undefined) yield* [times(Math.floor(highest / unit) - turn, unit), highest];
  for (const mark of [0, low.value, high.value, ...boundaries].filter(Number.isFinite)) {
    for (const offset of [0, 1, -1, 2, -2, 3, -3])
      yield times(Math.round(mark / unit) + offset, unit);
    yield* [mark, mark + 0.5, mark - 0.5, mark + 0.001, mark - 0.001, mark * 2];
  }
  yield low.value + width / 2;
}

/** The number at one end of a range, or just inside it where the end itself is left out. */
export function edge(range: Range, end: "low" | "high"): number | undefined {
  const { value } = range[end];
  if (!Number.isFinite(value)) return undefined;
  const inward = end === "low" ? 1 : -1;
  const step = stepOf(range);
  const tries =
    step === undefined
      ? [0, 0.01, 1e-6].map((offset) =>
          offset === 0 ? value : Number((value + inward * offset).toPrecision(15)),
        )
      : [-1, 0, 1, 2].map((offset) => times(Math.round(value / step) + inward * offset, step));
  return tries.find((candidate) => inRange(range, candidate));
}
