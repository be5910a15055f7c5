import type { SchemaObject } from "../../../runtime/core/schema-types.js";
import { declaredTypes } from "../../../runtime/schema/keywords.js";
import { isMultipleOf } from "../../../runtime/schema/primitives.js";
import type { Shape } from "./shape.js";

export type Limit = { value: number; open: boolean };

/** Numbers between two limits that are multiples of every divisor; 1 stands for "integer". */
export type Range = { low: Limit; high: Limit; divisors: number[] };

/** What ajv-formats asks of a number. */
const NUMBER_FORMATS = new Map<string | undefined, SchemaObject>([
  ["int32", { type: "integer", minimum: -(2 ** 31), maximum: 2 ** 31 - 1 }],
  ["int64", { type: "integer" }],
  ["float", {}],
  ["double", {}],
]);

export function isNumberFormat(format: string): boolean {
  return NUMBER_FORMATS.has(format);
}

export function rangeOf({ parts }: Shape): Range {
  let low: Limit = { value: -Infinity, open: true };
  let high: Limit = { value: Infinity, open: true };
  const divisors: number[] = [];
  for (const part of parts.flatMap((own) => [own, NUMBER_FORMATS.get(own.format) ?? {}])) {
    const {
      minimum = -Infinity,
      maximum = Infinity,
      exclusiveMinimum = -Infinity,
      exclusiveMaximum = Infinity,
    } = part;
    if (minimum > low.value) low = { value: minimum, open: false };
    if (exclusiveMinimum >= low.value) low = { value: exclusiveMinimum, open: true };
    if (maximum < high.value) high = { value: maximum, open: false };
    if (exclusiveMaximum <= high.value) high = { value: exclusiveMaximum, open: true };
    if (part.multipleOf !== undefined) divisors.push(part.multipleOf);
    if (declaredTypes(part)?.includes("number") === false) divisors.push(1);
  }
  return { low, high, divisors };
}

/** A number that divides all of the range's numbers: the least common multiple, where it is near. */
export function stepOf({ divisors }: Range): number | undefined {
  if (divisors.length === 0) return undefined;
  const largest = Math.max(...divisors);
  for (let count = 1; count <= 1000; count += 1) {
    const step = times(count, largest);
    if (divisors.every((divisor) => isMultipleOf(step, divisor))) return step;
  }
  return largest;
}

export function isWhole(range: Range): boolean {
  return hasDivisor(range, 1);
}

export function hasDivisor(range: Range, divisor: number): boolean {
  const step = stepOf(range);
  return step !== undefined && [step, ...range.divisors].some((own) => isMultipleOf(own, divisor));
}

export function inRange({ low, high }: Range, value: number): boolean {
  return (
    (low.open ? value > low.value : value >= low.value) &&
    (high.open ? value < high.value : value <= high.value)
  );
}

/** All the numbers that a range can hold, unless there are more than `limit`. */
export function numbersIn(range: Range, limit: number): number[] | undefined {
  const { low, high } = range;
  if (low.value >= high.value) return [low.value].filter((value) => inRange(range, value));
  const step = stepOf(range);
  if (step === undefined) return undefined;
  const first = Math.floor(low.value / step);
  const last = Math.ceil(high.value / step);
  const exact = Number.isInteger(step) ? Number.MAX_SAFE_INTEGER / step : 1e9;
  if (last - first > limit + 1 || Math.max(-first, last) > exact) return undefined;
  return Array.from({ length: last - first + 1 }, (_, index) => times(first + index, step)).filter(
    (value) => inRange(range, value),
  );
}

/** A product without binary noise: 3 times 0.1 is 0.3. */
export function times(count: number, step: number): number {
  const product = count * step + 0;
  return Number.isInteger(step) ? product : Number(product.toPrecision(15));
}
