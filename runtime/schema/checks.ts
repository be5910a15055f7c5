// What generated validators call where ajv's own code would be wrong or slow. Each function here
// builds a check from smaller ones, once, when the generated module is loaded.
import { canonicalJson, isRecord, own } from "../core/json.js";
import { isLongerThan } from "./primitives.js";

export type Check = (value: unknown) => boolean;

/** `enum`, by lookup. The members come as JSON text, in which `__proto__` is a key like any other. */
export function isListed(json: string): Check {
  const members: unknown[] = JSON.parse(json);
  const scalars = new Set(members.filter((member) => !isContainer(member)));
  const containers = new Set(members.filter(isContainer).map(canonicalJson));
  const longest = [...containers].reduce((most, text) => Math.max(most, text.length), 0);
  return (value) =>
    isContainer(value)
      ? !isLongerThan(longest, value) && containers.has(canonicalJson(value))
      : scalars.has(value);
}

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

type FieldRules = {
  required: string[];
  named: [name: string, check: Check][];
  patterns: [pattern: RegExp, check: Check][];
  /** For fields that are neither named nor matched. */
  others: Check;
  /** Checks of the whole object, each of which applies when it has that field. */
  dependents: [name: string, check: Check][];
};

/** Goes through the fields that the value has, so a wide schema costs no more than a narrow one. */
export function hasFields(rules: FieldRules): Check {
  const { required, patterns, others } = rules;
  const [named, dependents] = [new Map(rules.named), new Map(rules.dependents)];
  return (value) => {
    if (!isRecord(value)) return true;
    if (required.some((name) => own(value, name) === undefined)) return false;
    return Object.keys(value).every((name) => {
      const check = named.get(name);
      if (check?.(value[name]) === false || dependents.get(name)?.(value) === false) return false;
      const matched = patterns.filter(([pattern]) => pattern.test(name));
      if (check === undefined && matched.length === 0) return others(value[name]);
      return matched.every(([, fits]) => fits(value[name]));
    });
  };
}

/** `prefixItems` and `items`. */
export function hasItems(prefix: Check[], rest: Check): Check {
  return (value) =>
    !Array.isArray(value) || value.every((item, index) => (prefix[index] ?? rest)(item));
}

export function containsBetween(check: Check, least: number, most: number): Check {
  return (value) => {
    if (!Array.isArray(value)) return true;
    const count = value.filter((item) => check(item)).length;
    return count >= least && count <= most;
  };
}

/** Those members of a long list that matter for a value. */
type Selector<Member> = (value: unknown) => Member[];

/**
 * Selects by the value's tag: its field `tagName`, or the value itself where there is no name. A member
 * that lists tags is left out for any other tag. A value with no tag gets every member.
 */
export function byTag<Member>(
  members: [member: Member, tags?: unknown[]][],
  tagName?: string,
): Selector<Member> {
  const all = members.map(([member]) => member);
  const untagged = members.filter(([, tags]) => tags === undefined).map(([member]) => member);
  const tagged = new Map<unknown, Member[]>();
  for (const [member, tags] of members) {
    for (const tag of new Set(tags)) {
      const listed = tagged.get(tag) ?? [];
      listed.push(member);
      tagged.set(tag, listed);
    }
  }
  return (value) => {
    const tag = tagName === undefined ? value : own(isRecord(value) ? value : undefined, tagName);
    return tag === undefined ? all : untagged.concat(tagged.get(tag) ?? []);
  };
}

export function allOf(select: Selector<Check>): Check {
  return (value) => select(value).every((check) => check(value));
}

export function anyOf(select: Selector<Check>): Check {
  return (value) => select(value).some((check) => check(value));
}

export function oneOf(select: Selector<Check>): Check {
  return (value) => select(value).filter((check) => check(value)).length === 1;
}

/** The fields or items that a schema evaluates in a value that it accepts. */
export type Evaluated = {
  all?: true;
  names?: Set<string>;
  patterns?: RegExp[];
  /** How many leading items. */
  prefix?: number;
  contains?: Check;
  /** Schemas for the same value. One counts if it has no condition, or the value meets it. */
  parts?: Selector<[part: Evaluated, condition?: Check]>[];
};

/** `unevaluatedProperties`. */
export function otherFieldsFit(evaluated: Evaluated, check: Check): Check {
  return (value) => {
    if (!isRecord(value)) return true;
    const others = new Set(Object.keys(value));
    for (const { all, names = NO_NAMES, patterns } of partsThatApply(evaluated, value)) {
      if (all) return true;
      for (const name of patterns === undefined && names.size < others.size ? names : others) {
        if (names.has(name) || patterns?.some((pattern) => pattern.test(name))) others.delete(name);
      }
    }
    return [...others].every((name) => check(value[name]));
  };
}

const NO_NAMES = new Set<string>();

/** `unevaluatedItems`. */
export function otherItemsFit(evaluated: Evaluated, check: Check): Check {
  return (value) => {
    if (!Array.isArray(value)) return true;
    const parts = [...partsThatApply(evaluated, value)];
    if (parts.some(({ all }) => all)) return true;
    const start = parts.reduce((most, { prefix = 0 }) => Math.max(most, prefix), 0);
    const checks = [check, ...parts.flatMap(({ contains }) => contains ?? [])];
    return value.slice(start).every((item) => checks.some((fits) => fits(item)));
  };
}

function partsThatApply(evaluated: Evaluated, value: unknown): Set<Evaluated> {
  // The set is iterated as it grows, so a part that is reached in two ways is opened once.
  const found = new Set([evaluated]);
  for (const { parts = [] } of found) {
    for (const select of parts) {
      for (const [part, condition] of select(value))
        if (condition?.(value) ?? true) found.add(part);
    }
  }
  return found;
}

/** An ordinary call is done within this many shared checks, and so pays only for counting them. */
const CHECKS_BEFORE_REMEMBERING = 500;

let checksRun = 0;
const verdicts = new Map<Check, Map<unknown, boolean>>();

/**
 * Runs a check that several places share. Two branches of a recursive union may both descend into
 * the same child, which would double the time at each level if its verdict were not remembered.
 */
export function remembered(check: Check, value: unknown): boolean {
  checksRun += 1;
  if (checksRun <= CHECKS_BEFORE_REMEMBERING) return check(value);
  const known = verdicts.get(check) ?? new Map<unknown, boolean>();
  if (known.size === 0) verdicts.set(check, known);
  let verdict = known.get(value);
  if (verdict === undefined) known.set(value, (verdict = check(value)));
  return verdict;
}

/** Wraps a validator that uses `remembered`. A value may be changed between two validations. */
export function thenForget(check: Check): Check {
  return (value) => {
    try {
      return check(value);
    } finally {
      if (checksRun > CHECKS_BEFORE_REMEMBERING) verdicts.clear();
      checksRun = 0;
    }
  };
}
