import { compareText } from "../../../runtime/core/json.js";
import { clip } from "../../../runtime/core/text.js";

const MOST_NAMES = 200;
const OTHERS = "(others)";

/** Counts by name. Names come from a model, so past a limit the new ones are counted together. */
export class BoundedCounts {
  readonly #counts = new Map<string, number>();

  add(text: string): void {
    const name = clip(text, 200);
    const key = this.#counts.has(name) || this.#counts.size < MOST_NAMES ? name : OTHERS;
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
  }

  /** The commonest first. */
  ranked(): [name: string, count: number][] {
    return [...this.#counts].sort(([a, x], [b, y]) => y - x || compareText(a, b));
  }
}
