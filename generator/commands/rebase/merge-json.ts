// Merging two branches' edits of one JSON value: a contract, or a routing table.
import { canonicalJson, isRecord, own, sameJson } from "../../../runtime/core/json.js";

export type Keys = string[];

/** Every key of any side. A new one stays after the old key that it follows, theirs before ours. */
export function mergeOrder(base: Keys, ours: Keys, theirs: Keys): Keys {
  const old = new Set(base);
  const kept = (side: Keys): Keys => side.filter((key) => old.has(key));
  const isReordered = (side: Keys): boolean =>
    !sameJson(
      kept(side),
      base.filter((key) => side.includes(key)),
    );
  const order = [...kept([ours, theirs].find(isReordered) ?? []), ...base];
  const added = new Map<string | undefined, Keys>([undefined, ...order].map((key) => [key, []]));
  for (const side of [theirs, ours]) {
    let previous: string | undefined;
    for (const key of side) {
      if (old.has(key)) previous = key;
      else added.get(previous)?.push(key);
    }
  }
  return [...new Set([...added].flatMap(([key, after]) => [key ?? [], after].flat()))];
}

/** Lists in which only membership counts. */
const SETS = new Set(["required", "enum"]);

function isSet(at: Keys, ...values: unknown[]): boolean {
  return SETS.has(at.at(-1) ?? "") && values.every((one) => !one || Array.isArray(one));
}

function members(value: unknown): Map<string, unknown> {
  return new Map((Array.isArray(value) ? value : []).map((one) => [canonicalJson(one), one]));
}

/** `settle` gives the value for a place that the two sides changed in different ways. */
export function mergeJson(
  base: unknown,
  ours: unknown,
  theirs: unknown,
  settle: (at: Keys, ours: unknown) => unknown,
  at: Keys = [],
): unknown {
  const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  if (isSame(ours, theirs) || isSame(base, theirs)) return ours;
  if (isSame(base, ours)) return theirs;
  if (
    at.at(-1) === "required"
      ? isSet(at, base, ours, theirs)
      : base && ours && theirs && isSet(at, base, ours, theirs)
  ) {
    const [old, mine, other] = [members(base), members(ours), members(theirs)];
    const kept = mergeOrder([...old.keys()], [...mine.keys()], [...other.keys()])
      .filter((key) => !old.has(key) || (mine.has(key) && other.has(key)))
      .map((key) => (mine.has(key) ? mine : other).get(key));
    return kept.length > 0 || at.at(-1) !== "required" ? kept : undefined;
  }
  if (Array.isArray(base) && Array.isArray(ours) && Array.isArray(theirs)) {
    if (base.length === ours.length && base.length === theirs.length)
      return base.map((one, index) =>
        mergeJson(one, ours[index], theirs[index], settle, [...at, String(index)]),
      );
  }
  if (!isRecord(base) || !isRecord(ours) || !isRecord(theirs))
    return sameJson(ours, theirs) ? ours : settle(at, ours);
  return Object.fromEntries(
    mergeOrder(Object.keys(base), Object.keys(ours), Object.keys(theirs)).flatMap((key) => {
      const [old, mine, other] = [own(base, key), own(ours, key), own(theirs, key)];
      const value = mergeJson(old, mine, other, settle, [...at, key]);
      return value === undefined ? [] : [[key, value]];
    }),
  );
}

/** The places where two values differ. The order of keys and of a set's members does not count. */
export function differences(a: unknown, b: unknown, at: Keys = []): Keys[] {
  if (isSet(at, a, b)) {
    const [left, right] = [members(a), members(b)];
    return [...new Map([...left, ...right])]
      .filter(([key]) => left.has(key) !== right.has(key))
      .map(([, one]) =>
        at.at(-1) === "required" ? [...at.slice(0, -1), "properties", String(one)] : at,
      );
  }
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length)
    return a.flatMap((one, index) => differences(one, b[index], [...at, String(index)]));
  if (!isRecord(a) || !isRecord(b)) return sameJson(a, b) ? [] : [at];
  return [...new Set([...Object.keys(a), ...Object.keys(b)])].flatMap((key) =>
    differences(own(a, key), own(b, key), [...at, key]),
  );
}
