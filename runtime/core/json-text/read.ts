import { copyWithin, NotJson } from "../json-copy.js";
import type { Json } from "../json.js";
import { exceedsBytes, type Limits } from "../limits.js";
import { Measure } from "./measure.js";
import { markRoundedNumbers } from "./numbers.js";
import { findRepeatedKey, mayRepeatKeys } from "./repeated-keys.js";

/** Throws `NotJson`, or the error of `JSON.parse`. */
export function parseWithin(text: string, limits: Limits): Json {
  if (exceedsBytes(text, limits.maxBytes)) throw new NotJson("size");
  const value: Json = JSON.parse(text);
  const measure = new Measure();
  const leastLength = measure.leastLength(value, limits.maxDepth);
  if (!measure.isOrdinary) {
    const unlimited = { maxBytes: Infinity, maxDepth: limits.maxDepth };
    copyWithin(JSON.parse(markRoundedNumbers(text)), unlimited);
  }
  const repeated = mayRepeatKeys(text, leastLength, measure.fields) && findRepeatedKey(text);
  if (repeated) throw new NotJson("repeat", repeated);
  return value;
}
