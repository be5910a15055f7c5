// One pass over freshly parsed JSON, which says whether its text needs a scan. Every call runs it.
import type { Json } from "../json.js";
import { isInSafeRange } from "./numbers.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SHORTEST_FIELD = '"":0,'.length;

export class Measure {
  isTooDeep = false;
  #hasLargeNumber = false;
  /** At every depth. */
  #fields = 0;

  /** False if parsing `text` into `value` certainly lost nothing. */
  mayHaveLost(text: string, value: Json, maxDepth: number): boolean {
    const spare = text.length - this.#leastLength(value, maxDepth);
    if (this.isTooDeep || this.#hasLargeNumber) return true;
    // A repeated key needs both room in the text and a colon that the value does not explain.
    return spare >= SHORTEST_FIELD && mostKeysIn(text) > this.#fields;
  }

  /** Walks the value. Returns a length that no JSON text for it is shorter than. */
  #leastLength(value: Json | undefined, levels: number): number {
    if (typeof value !== "object" || value === null) return this.#scalarLength(value);
    if (levels < 1) {
      this.isTooDeep = true;
      return 1;
    }
    // The opening bracket. Each member brings the comma or the bracket after it. A recursive call is
    // never inlined, so none is made for a scalar.
    let length = 1;
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index += 1) {
        const item = value[index];
        length +=
          1 +
          (typeof item === "object"
            ? this.#leastLength(item, levels - 1)
            : this.#scalarLength(item));
      }
    } else {
      for (const name in value) {
        const field = value[name];
        this.#fields += 1;
        length += name.length + 4;
        length +=
          typeof field === "object"
            ? this.#leastLength(field, levels - 1)
            : this.#scalarLength(field);
      }
    }
    return length;
  }

  #scalarLength(value: string | number | boolean | null | undefined): number {
    if (typeof value === "string") return value.length + 2;
    if (typeof value !== "number") return value === false ? 5 : 4;
    if (isInSafeRange(value)) return leastDigits(value);
    this.#hasLargeNumber = true;
    return 1;
  }
}

/** A round number can be as short as `1e9`, and a fraction as `0.5`. */
function leastDigits(value: number): number {
  if (!Number.isInteger(value)) return 3;
  const size = value < 0 ? -value : value;
  if (size < 1000) return size < 10 ? 1 : size < 100 ? 2 : 3;
  if (size % 10 === 0) return 3;
  let digits = 4;
  for (let bound = 10_000; bound <= size; bound *= 10) digits += 1;
  return digits;
}

/** Counts the colons that may follow a key. Some of them may be inside strings. */
function mostKeysIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf(":"); at !== -1; at = text.indexOf(":", at + 1)) {
    const before = text.charCodeAt(at - 1);
    if (before > QUOTE) continue;
    // A quote after one backslash is inside a string, as in a recorded call's arguments.
    const isEscaped =
      text.charCodeAt(at - 2) === BACKSLASH && text.charCodeAt(at - 3) !== BACKSLASH;
    if (!isEscaped) count += 1;
  }
  return count;
}
