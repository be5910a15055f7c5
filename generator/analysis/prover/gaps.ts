// The ways in which a value of one shape may fail another of the same kind.
import type { Schema, SchemaObject } from "../../../runtime/core/schema-types.js";
import { listedBy } from "../../../runtime/schema/keywords.js";
import { fitsFormat, isCheckedFormat } from "../../../runtime/schema/primitives.js";
import {
  fieldTerm,
  holding,
  itemTerm,
  keyTerm,
  knownNames,
  requiredNames,
  restTerm,
  tupleLength,
  type Key,
} from "./children.js";
import { hasDivisor, isNumberFormat, rangeOf } from "./numbers.js";
import { implies, lengthPattern } from "./patterns.js";
import type { Prover } from "./prover.js";
import {
  distinct,
  NOTHING,
  patternsOf,
  schemasOf,
  sizeKeywords,
  sizeOf,
  termOf,
  type Shape,
  type Term,
} from "./shape.js";

export type Topic =
  | "type"
  | "enum"
  | "range"
  | "multiple"
  | "length"
  | "pattern"
  | "format"
  | "uniqueness"
  | "contains"
  | "required"
  | "dependency"
  | "keys"
  | "exclusion"
  | "constraint";

/** One demand of the target that the source is not proved to meet. */
export type Gap = {
  /** "child" where the fault lies further down, in a field or an item. */
  topic: Topic | "child";
  /** The demand, as keywords. */
  demand: SchemaObject;
  /** Values that break the demand. */
  violation: Schema;
  /** `violation` holds all such values and is simpler than the demand, so a proof may go on from it. */
  splits: boolean;
};

type Gaps = Generator<Gap, void, undefined>;

/**
 * Yields the cheapest first. No gap means that `source` lies within `target`, unless `withChildren` is
 * false, which leaves named fields and items to the caller.
 */
export function* gapsBetween(
  prover: Prover,
  source: Shape,
  target: Shape,
  withChildren = true,
): Gaps {
  for (const gap of ownGaps(prover, source, target))
    if (prover.allows(source, gap.violation)) yield gap;
  if (withChildren && source.kind === "array") yield* itemGaps(prover, source, target);
  if (withChildren && source.kind === "object") yield* fieldGaps(prover, source, target);
  if (source.kind === "object") yield* restGaps(prover, source, target);
  const ruledOut = new Set(source.excluded.map((schema) => prover.space.id(schema)));
  for (const schema of target.excluded) {
    if (!ruledOut.has(prover.space.id(schema)) && prover.meets(source, schema))
      yield split("exclusion", { not: schema }, schema);
  }
  const known = new Set(source.opaque.map((node) => prover.assertionsId(node)));
  for (const node of target.opaque)
    if (!known.has(prover.assertionsId(node))) yield unmet("constraint", node);
}

function split(topic: Gap["topic"], demand: SchemaObject, violation: Schema): Gap {
  return { topic, demand, violation, splits: true };
}

export function unmet(
  topic: Gap["topic"],
  demand: SchemaObject,
  violation: Schema = { not: demand },
): Gap {
  return { topic, demand, violation, splits: false };
}

function* ownGaps(prover: Prover, source: Shape, target: Shape): Gaps {
  for (const part of target.parts) {
    const listed = listedBy(part);
    if (listed !== undefined) yield unmet("enum", { enum: listed });
  }
  yield* sizeGaps(source, target);
  if (target.kind === "number") yield* numberGaps(source, target);
  if (target.kind === "string") yield* textGaps(source, target);
  if (target.kind === "array") yield* arrayGaps(prover, source, target);
  if (target.kind === "object") yield* presenceGaps(source, target);
}

function* sizeGaps(source: Shape, target: Shape): Gaps {
  const keywords = sizeKeywords(target.kind);
  if (keywords === undefined) return;
  const [min, max] = keywords;
  const size = sizeOf(source);
  const refusesEmpty = source.parts.some(({ format }) => format && !fitsFormat("", format));
  if (source.kind === "string" && refusesEmpty) size.least = Math.max(1, size.least);
  const { least, most } = sizeOf(target);
  const patterns = source.kind === "string" ? patternsOf(source) : [];
  const byPattern = (from: number, to: number): boolean =>
    patterns.length > 0 && implies(patterns, size, lengthPattern(from, to)).proved;
  if (least > size.least && !byPattern(least, Infinity))
    yield split("length", { [min]: least }, { [max]: least - 1 });
  if (most < size.most && !byPattern(0, most))
    yield split("length", { [max]: most }, { [min]: most + 1 });
}

function* numberGaps(source: Shape, target: Shape): Gaps {
  const { low, high, divisors } = rangeOf(target);
  if (low.value > -Infinity) {
    yield low.open
      ? split("range", { exclusiveMinimum: low.value }, { maximum: low.value })
      : split("range", { minimum: low.value }, { exclusiveMaximum: low.value });
  }
  if (high.value < Infinity) {
    yield high.open
      ? split("range", { exclusiveMaximum: high.value }, { minimum: high.value })
      : split("range", { maximum: high.value }, { exclusiveMinimum: high.value });
  }
  for (const divisor of distinct(divisors)) {
    if (hasDivisor(rangeOf(source), divisor)) continue;
    yield divisor === 1
      ? unmet("type", { type: "integer" })
      : unmet("multiple", { multipleOf: divisor });
  }
}

function* textGaps(source: Shape, target: Shape): Gaps {
  const given = patternsOf(source);
  for (const pattern of patternsOf(target).filter((wanted) => !given.includes(wanted))) {
    const { proved, counterexample } = implies(given, sizeOf(source), pattern);
    if (proved) continue;
    const examples = counterexample === undefined ? [] : [counterexample];
    yield unmet("pattern", { pattern }, { not: { pattern }, examples });
  }
  for (const { format } of target.parts) {
    if (format === undefined || !isCheckedFormat(format) || isNumberFormat(format)) continue;
    if (!source.parts.some((part) => part.format === format)) yield unmet("format", { format });
  }
}

function* arrayGaps(prover: Prover, source: Shape, target: Shape): Gaps {
  const isUnique = ({ parts }: Shape): boolean => parts.some((part) => part.uniqueItems === true);
  if (isUnique(target) && !isUnique(source)) {
    yield unmet("uniqueness", { uniqueItems: true }, { minItems: 2, not: { uniqueItems: true } });
  }
  for (const { contains, minContains = 1, maxContains } of target.parts) {
    if (contains === undefined) continue;
    const counted = countMatches(prover, source, termOf(contains));
    if (counted.least < minContains) yield unmet("contains", { contains, minContains });
    if (counted.most > (maxContains ?? Infinity))
      yield unmet("contains", { contains, minContains: 0, maxContains });
  }
}

/** How many of an array's items are proved to be in `wanted`, at least and at most. */
function countMatches(
  prover: Prover,
  source: Shape,
  wanted: Term,
): { least: number; most: number } {
  const size = sizeOf(source);
  const fixed = Math.min(size.least, tupleLength(source));
  const matches = (index: number): boolean => prover.includes(itemTerm(source, index), wanted);
  let least = Array.from({ length: fixed }, (_, index) => index).filter(matches).length;
  if (matches(fixed)) least += size.least - fixed;
  let { most } = size;
  for (const { contains, minContains = 1, maxContains = Infinity } of source.parts) {
    if (contains === undefined) continue;
    if (prover.includes(termOf(contains), wanted)) least = Math.max(least, minContains);
    if (prover.includes(wanted, termOf(contains))) most = Math.min(most, maxContains);
  }
  return { least, most };
}

function* presenceGaps(source: Shape, { parts }: Shape): Gaps {
  const present = new Set(requiredNames(source));
  for (const name of distinct(parts.flatMap(({ required = [] }) => required))) {
    if (present.has(name)) continue;
    yield split("required", { required: [name] }, { properties: { [name]: false } });
  }
  for (const [name, needs] of parts.flatMap((one) => Object.entries(one.dependentRequired ?? {}))) {
    for (const needed of needs.filter((other) => other !== name)) {
      const violation = { required: [name], properties: { [needed]: false } };
      yield split("dependency", { dependentRequired: { [name]: [needed] } }, violation);
    }
  }
}

function outside(key: Key, wanted: Term): SchemaObject {
  return holding(key, { not: { allOf: schemasOf(wanted) } });
}

function* itemGaps(prover: Prover, source: Shape, target: Shape): Gaps {
  const length = tupleLength(source, target);
  for (let index = 0; index <= length; index += 1) {
    const wanted = itemTerm(target, index);
    if (prover.includes(itemTerm(source, index), wanted)) continue;
    if (prover.allows(source, holding(index, true)))
      yield (index < length ? split : unmet)("child", {}, outside(index, wanted));
  }
}

function* fieldGaps(prover: Prover, source: Shape, target: Shape): Gaps {
  const { space } = prover;
  for (const name of distinct([...knownNames(space, source), ...knownNames(space, target)])) {
    const wanted = fieldTerm(space, target, name);
    if (prover.includes(fieldTerm(space, source, name), wanted)) continue;
    if (prover.allows(source, holding(name, true))) yield split("child", {}, outside(name, wanted));
  }
}

function* restGaps(prover: Prover, source: Shape, target: Shape): Gaps {
  const { space } = prover;
  if (prover.includes(restTerm(space, source), NOTHING)) return;
  for (const { propertyNames, ...part } of target.parts) {
    const { properties = {}, patternProperties = {}, additionalProperties = true } = part;
    if (propertyNames !== undefined && !prover.includes(keyTerm(source), termOf(propertyNames))) {
      yield unmet("keys", { propertyNames });
    }
    for (const [pattern, wanted] of Object.entries(patternProperties)) {
      if (prover.includes(restTerm(space, source, { matching: pattern }), termOf(wanted))) continue;
      yield unmet("child", { patternProperties: { [pattern]: wanted } });
    }
    const others = restTerm(space, source, { except: Object.keys(patternProperties) });
    if (prover.includes(others, termOf(additionalProperties))) continue;
    const names = Object.fromEntries(
      [...knownNames(space, source), ...Object.keys(properties)].map((name) => [name, true]),
    );
    const violation = { not: { properties: names, patternProperties, additionalProperties } };
    const topic = additionalProperties === false ? "keys" : "child";
    yield unmet(topic, { additionalProperties }, violation);
  }
}
