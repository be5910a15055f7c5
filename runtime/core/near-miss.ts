import { distance } from "fastest-levenshtein";

const LONGEST_NAME = 128;

/**
 * The candidate that `name` was most likely meant to be: the same but for case or punctuation, a
 * slip of a letter or two, or the same words with some added or left out.
 */
export function nearMiss(name: string, candidates: Iterable<string>): string | undefined {
  if (name.length > LONGEST_NAME) return undefined;
  const words = wordsOf(name);
  if (words.length === 0) return undefined;
  let nearest: string | undefined;
  let least = Infinity;
  for (const candidate of candidates) {
    if (candidate === name || candidate.length > LONGEST_NAME) continue;
    const gap = gapBetween(words, wordsOf(candidate));
    if (gap < least) [nearest, least] = [candidate, gap];
  }
  return nearest;
}

function wordsOf(name: string): string[] {
  const spaced = name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return spaced.match(/[\p{L}\p{N}]+/gu) ?? [];
}

function gapBetween(a: string[], b: string[]): number {
  const [first, second] = [a.join(""), b.join("")];
  const edits = distance(first, second);
  const length = Math.max(first.length, second.length);
  if (edits <= Math.min(3, Math.floor(length / 4))) return edits;
  // Two letters that swapped places count as two edits, which is too many for a short name.
  if (edits === 2 && length > 3 && sorted(first) === sorted(second)) return edits;
  const [fewer, more] = a.length <= b.length ? [a, b] : [b, a];
  const contained = fewer.length * 2 >= more.length && fewer.every((word) => more.includes(word));
  return contained ? edits : Infinity;
}

function sorted(text: string): string {
  return text.split("").toSorted().join("");
}
