import { nearMiss } from "../../../../runtime/core/near-miss.js";
import { listOf, quote } from "../../../../runtime/core/text.js";

/** What is wrong with a case, and what to do. */
export type Fault = { message: string; remedy: string };

/** `owner` is the subject of a sentence, such as "A case". */
export function unknownKey(owner: string, key: string, known: readonly string[]): Fault {
  const meant = nearMiss(key, known);
  const remedy = meant ? `Did you mean ${quote(meant)}?` : `Use ${listOf(known, quote, "or")}.`;
  return { message: `${owner} cannot have the key ${quote(key)}.`, remedy };
}

/** Providers and logs add keys of their own, so only one that is nearly a known key is a fault. */
export function misspeltKeys(owner: string, item: object, known: readonly string[]): Fault[] {
  return Object.keys(item)
    .filter((key) => !known.includes(key))
    .filter((key) => {
      const meant = nearMiss(key, known);
      return meant !== undefined && !Object.hasOwn(item, meant);
    })
    .map((key) => unknownKey(owner, key, known));
}
