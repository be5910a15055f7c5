// One pass over freshly parsed JSON, which says whether its text needs a closer look. It is hot.
import type { Json } from "../json.js";
import { isInSafeRange } from "./numbers.js";

export class Measure {
  /** At every depth. */
  fields = 0;
  /** Within the depth limit, and with every number in the safe range. */
  isOrdinary = true;

  /** Walks the value. Returns a length that no JSON text for it is shorter than. */
  leastLength(value: Json | undefined, levels: number): number {
    if (typeof value === "number") {
      if (isInSafeRange(value)) return leastDigits(value);
      this.isOrdinary = false;
      return 1;
    }
    if (typeof value === "string") return value.length + 2;
    if (typeof value !== "object" || value === null) return value === false ? 5 : 4;
    if (levels < 1) {
      this.isOrdinary = false;
      return 1;
    }
    // The opening bracket. Each member brings the comma or the bracket after it.
    let length = 1;
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index += 1) {
        const item = value[index];
        length +=
          1 + (typeof item === "string" ? item.length + 2 : this.leastLength(item, levels - 1));
      }
    } else {
      for (const name in value) {
        const field = value[name];
        this.fields += 1;
        length += name.length + 4;
        length +=
          typeof field === "string" ? field.length + 2 : this.leastLength(field, levels - 1);
      }
    }
    return length;
  }
}

/** A round number can be as short as `1e9`, and a fraction as `0.5`. */
function leastDigits(value: number): number {
  if (!Number.isInteger(value)) return 3;
  const size = Math.abs(value);
  let digits = 1;
  for (let bound = 10; bound <= size; bound *= 10) digits += 1;
  return digits > 3 && size % 10 === 0 ? 3 : digits;
}
