// What an adapter does, as a tree. Every path points into the value that the adapter is given.
import type { Json } from "../../runtime/core/json.js";
import { samePath, type Path } from "../../runtime/core/path.js";

export type Test = { at: Path } & (
  | { is: "present" }
  | { is: "equal" | "unequal"; value: Json }
  | { is: "type"; type: string }
  | { is: "keyed"; name: string }
);

/** `[[a, b], [c]]` means `(a && b) || c`. */
export type Condition = Test[][];

export type Case = { when: Condition; gives: Mapping };

/** A field takes the first case that holds, else `otherwise`, else it is left out. */
export type Field = {
  name: string;
  type: string;
  cases: Case[];
  otherwise?: Mapping;
  /** The source field, if this field is present exactly when that one is. */
  mirrors?: Path;
};

export type ObjectMapping = {
  kind: "object";
  type: string;
  /** Refusals and todos for fields that have nowhere to go. */
  checks: Case[];
  fields: Field[];
  /** Carries every field of the object at `from` but these. */
  others?: { from: Path; except: string[] };
  /** Fields such as `toString` that are always left out, which tsc has to be told. */
  inherited: string[];
  /** Two different inputs may give the same output, which matters under `uniqueItems`. */
  merges: boolean;
};

type Vanishing = { path: Path; values: Json[] };

export type Mapping =
  | { kind: "carry"; from: Path; to: Path; needsCast?: boolean }
  | { kind: "value"; value: Json }
  /** `vanishing` marks a todo about an object's `null` or `{}`, which nothing carries. */
  | { kind: "todo" | "refuse"; message: string; vanishing?: Vanishing }
  | { kind: "choice"; cases: Case[]; otherwise: Mapping }
  | ObjectMapping
  | { kind: "list" | "map"; from: Path; itemType: string; item: Mapping }
  /** A function, which each `recur` beneath it with the same `id` calls. */
  | { kind: "recursive"; id: string; from: Path; fromType: string; type: string; body: Mapping }
  | { kind: "recur"; id: string; from: Path };

export function todo(message: string, vanishing?: Vanishing): Mapping {
  return { kind: "todo", message, ...(vanishing && { vanishing }) };
}

export function isCertain(condition: Condition): boolean {
  return condition.some((tests) => tests.length === 0);
}

export function includesTest(tests: Test[], wanted: Test): boolean {
  return tests.some(({ is, at }) => is === wanted.is && samePath(at, wanted.at));
}

/** Joins guards with "or", and leaves out the redundant ones: `a || (a && b)` is `a`. */
export function anyOf(guards: Test[][]): Condition {
  const kept: Condition = [];
  for (const tests of guards.toSorted((a, b) => a.length - b.length)) {
    if (!kept.some((fewer) => fewer.every((test) => includesTest(tests, test)))) kept.push(tests);
  }
  return kept;
}

/** The simplest mapping that takes the first case that holds. */
export function choice(cases: Case[], otherwise: Mapping): Mapping {
  const certain = cases.find(({ when }) => isCertain(when));
  if (certain) return choice(cases.slice(0, cases.indexOf(certain)), certain.gives);
  if (otherwise.kind === "choice") {
    return choice([...cases, ...otherwise.cases], otherwise.otherwise);
  }
  const joined: Case[] = [];
  for (const { when, gives } of [...cases, { when: [], gives: otherwise }]) {
    const last = joined.at(-1);
    if (last?.gives.kind === "carry" && gives.kind === "carry") {
      last.when = [...last.when, ...when];
      if (last.gives.needsCast !== true) last.gives = gives;
    } else joined.push({ when, gives });
  }
  const rest = joined.pop()?.gives ?? otherwise;
  return joined.length === 0 ? rest : { kind: "choice", cases: joined, otherwise: rest };
}

/** A choice among cases that cover every value, so that the last needs no test. */
export function exhaustive(cases: Case[]): Mapping | undefined {
  const last = cases.at(-1);
  return last && choice(cases.slice(0, -1), last.gives);
}

export function outcomesOf({ cases, otherwise }: Pick<Field, "cases" | "otherwise">): Mapping[] {
  return [...cases.map(({ gives }) => gives), ...(otherwise ? [otherwise] : [])];
}

/** Whether a field is a plain copy of the value at `from`, and is absent when that value is. */
export function carries(field: Field, from: Path): boolean {
  const [only, ...more] = outcomesOf(field);
  return more.length === 0 && only?.kind === "carry" && samePath(only.from, from);
}

function childrenOf(mapping: Mapping): Mapping[] {
  switch (mapping.kind) {
    case "choice":
      return outcomesOf(mapping);
    case "object":
      return [...mapping.checks.map(({ gives }) => gives), ...mapping.fields.flatMap(outcomesOf)];
    case "list":
    case "map":
      return [mapping.item];
    case "recursive":
      return [mapping.body];
    default:
      return [];
  }
}

export function nodesOf(mapping: Mapping): Mapping[] {
  return [mapping, ...childrenOf(mapping).flatMap(nodesOf)];
}

export function contains(mapping: Mapping, wanted: (node: Mapping) => boolean): boolean {
  return wanted(mapping) || childrenOf(mapping).some((child) => contains(child, wanted));
}

export function isWhole(mapping: Mapping): boolean {
  return !contains(mapping, ({ kind }) => kind === "todo");
}
