// Derives the mapping of one value, whichever way the adapter runs.
import { canonicalJson } from "../../runtime/core/json.js";
import { isBeneath, samePath } from "../../runtime/core/path.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { fits } from "../../runtime/schema/faults.js";
import { isClosed } from "../../runtime/schema/view/index.js";
import { deriveCollection } from "./derive-collection.js";
import { deriveLiterals, deriveScalar } from "./derive-literals.js";
import { deriveObject, deriveUnsourced } from "./derive-object.js";
import { touches } from "./intent.js";
import {
  choice,
  exhaustive,
  isWhole,
  todo,
  type Case,
  type Condition,
  type Mapping,
} from "./mapping.js";
import {
  assertSame,
  canCarry,
  carry,
  filledDefault,
  presentType,
  type Place,
  type Scope,
  type Shape,
} from "./scope.js";
import { acceptsAnything, alternativesOf, isNull, itemOf, kindOf, literalsOf } from "./shapes.js";
import { branchesOf, counterpartsOf } from "./unions.js";

export function deriveValue(source: Place, target: Place, scope: Scope): Mapping {
  const question = scope.intent.questions.find(
    ({ about, to }) => (about === "conversion" || about === "unit") && samePath(to, target.path),
  );
  if (question) return todo(question.message);
  const isPlain = !touches(scope.intent, source.path, target.path);
  if (isPlain && (assertSame(source, target) || acceptsAnything(target.schema, target.root))) {
    return carry(source, target);
  }
  scope.budget.places -= 1;
  const shapes = alternativesOf(source.schema, source.root);
  const isUntyped = (shape: SchemaObject): boolean =>
    kindOf(shape) === undefined && literalsOf(shape, source.root) === undefined;
  if (scope.budget.places < 0 || shapes.some(isUntyped)) return carryWhole(source, target, scope);

  const rest = guardRecursion(source, target, scope, (inner) => deriveKinds(source, target, inner));
  const mapping = withNull(source, target, rest, scope) ?? carryWhole(source, target, scope);
  // Branches that cannot be paired one to one may still be proved safe together.
  const isUnion = shapes.length > 1 || alternativesOf(target.schema, target.root).length > 1;
  const mayFit = isUnion && isPlain && !isWhole(mapping);
  return mayFit && canCarry(source, target, scope.side) ? carry(source, target) : mapping;
}

/** For a value that cannot be taken apart: it goes across as it is, or a person decides. */
function carryWhole(source: Place, target: Place, scope: Scope): Mapping {
  return !touches(scope.intent, source.path, target.path) && canCarry(source, target, scope.side)
    ? carry(source, target)
    : todo(scope.wording.changed(source, target));
}

function withNull(
  source: Place,
  target: Place,
  rest: Mapping | undefined,
  scope: Scope,
): Mapping | undefined {
  if (!fits(source.schema, null, source.root)) return rest;
  const plain = exhaustive(deriveLiterals([null], source, target, scope));
  if (plain === undefined) return rest;
  if (plain.kind === "todo" && rest?.kind === "todo") return rest;
  // A field that moves into this object must arrive even where the object was null, which loses the null.
  const built = deriveUnsourced(target, { ...scope, vacant: [...scope.vacant, source.path] });
  const isNullKnown =
    filledDefault(source, scope.side) === null ||
    scope.intent.same.some((path) => samePath(path, source.path));
  const instead = (when: Condition): Case => {
    return {
      when,
      gives: todo(scope.wording.vanishing(source.path, [null]), {
        path: source.path,
        values: [null],
      }),
    };
  };
  const gives = built ? choice([isNullKnown ? built : instead(built.when)], plain) : plain;
  const when = [[{ is: "equal", at: source.path, value: null } as const]];
  return rest === undefined ? gives : choice([{ when, gives }], rest);
}

/** The cases for all but `null`: listed values first, then each type that `typeof` can tell apart. */
function deriveKinds(source: Place, target: Place, scope: Scope): Mapping | undefined {
  const shapes = alternativesOf(source.schema, source.root);
  const literals = shapes.flatMap((shape) => literalsOf(shape, source.root) ?? []);
  const open = shapes.filter((shape) => literalsOf(shape, source.root) === undefined);
  const scalars = ["string", "number"].flatMap((type): Case[] => {
    const anyOf = open.filter((shape) => kindOf(shape) === type);
    if (anyOf.length === 0) return [];
    const gives = deriveScalar({ ...source, schema: { anyOf } }, target, scope);
    return [{ when: [[{ is: "type", at: source.path, type }]], gives }];
  });
  const values = [...new Set(literals)].filter((value) => value !== null);
  const objects = deriveBranches("object", source, target, scope);
  const cases = [
    ...deriveLiterals(values, source, target, scope),
    ...scalars,
    ...deriveBranches("array", source, target, scope),
    ...deriveNonObjects(objects, source, target, scope),
    ...objects,
  ];
  const isHopeless = cases.length > 1 && cases.every(({ gives }) => gives.kind === "todo");
  return isHopeless ? todo(scope.wording.changed(source, target)) : exhaustive(cases);
}

const NON_OBJECTS = [
  ["string", ""],
  ["number", 0],
  ["boolean", true],
  ["array", []],
] as const;

/** `properties` with no `type` lets other values pass too, which must not be read as objects. */
function deriveNonObjects(objects: Case[], source: Place, target: Place, scope: Scope): Case[] {
  const shapes = alternativesOf(source.schema, source.root);
  if (!shapes.some((shape) => shape.type === undefined && kindOf(shape) === "object")) return [];
  const types = NON_OBJECTS.filter(([, value]) => fits(source.schema, value, source.root)).map(
    ([type]) => type,
  );
  if (types.length === 0) return [];
  const when = types.map((type) => [{ is: "type", at: source.path, type } as const]);
  if (!canCarry({ ...source, schema: { type: types } }, target)) {
    return [{ when, gives: todo(scope.wording.nonObjects(target.path)) }];
  }
  return objects.every(({ gives }) => gives.kind === "carry")
    ? []
    : [{ when, gives: castAcross(source, target) }];
}

function castAcross(source: Place, target: Place): Mapping {
  return { kind: "carry", from: source.path, to: target.path, needsCast: true };
}

function deriveBranches(
  kind: "array" | "object",
  source: Place,
  target: Place,
  scope: Scope,
): Case[] {
  const branches = branchesOf(source, kind, scope.side);
  const counterparts = counterpartsOf(
    branches.map(({ shape }) => shape),
    target,
    scope,
  );
  const derived = branches.map(({ shape, when }, index) => {
    const counterpart = counterparts[index];
    const gives = counterpart
      ? deriveShape(shape, counterpart, scope)
      : deriveUnpaired(shape, target, kind, scope);
    return { when, gives };
  });
  const isKind = [[{ is: "type", at: source.path, type: kind } as const]];
  const isUnchanged = derived.every(({ gives }) => gives.kind === "carry");
  if (derived.length === 1 || derived.every(({ when }) => when !== undefined)) {
    // The last case goes untested, and tsc cannot rule out a branch whose tag has several values.
    const cases = derived
      .map(({ when, gives }) => ({ when: when ?? isKind, gives }))
      .toSorted((a, b) => Number(a.when.length > 1) - Number(b.when.length > 1));
    const isNarrowed = isUnchanged || cases.slice(0, -1).every(({ when }) => when.length === 1);
    return isNarrowed ? cases : [...cases, { when: isKind, gives: castAcross(source, target) }];
  }
  const gives = isUnchanged ? carry(source, target) : todo(scope.wording.changed(source, target));
  return [{ when: isKind, gives }];
}

/** With no way to tell which branch a value belongs in, it can only stay as it is. */
function deriveUnpaired(
  source: Shape,
  target: Place,
  kind: "array" | "object",
  scope: Scope,
): Mapping {
  const isHome = branchesOf(target, kind).some(
    ({ shape }) => deriveShape(source, shape, scope).kind === "carry",
  );
  return isHome ? carry(source, target) : carryWhole(source, target, scope);
}

function deriveShape(source: Shape, target: Shape, scope: Scope): Mapping {
  const [item, targetItem] = [itemOf(source.schema), itemOf(target.schema)];
  const isUntyped = (shape: Shape): boolean =>
    acceptsAnything(itemOf(shape.schema) ?? false, shape.root);
  if (kindOf(source.schema) === "object") {
    // A root with no fields is a tool with no arguments, not a map.
    const hasFields = (shape: Shape): boolean =>
      itemOf(shape.schema) === undefined || (shape.path.length === 0 && isUntyped(shape));
    const gainsFields = isUntyped(source) && !isClosed(target.schema) && scope.side === "input";
    const isFreeResult = scope.side === "output" && isUntyped(target);
    if (hasFields(target) && (hasFields(source) || gainsFields) && !isFreeResult) {
      return deriveObject(source, target, scope);
    }
  }
  return item !== undefined && targetItem !== undefined
    ? deriveCollection(source, target, [item, targetItem], scope)
    : carryWhole(source, target, scope);
}

/**
 * Derives a recursive schema, such as a tree. The first pass assumes that nested nodes are carried
 * as they are. If the outer node then needs converting, so do they, and a second pass derives the
 * mapping as a recursive function.
 */
function guardRecursion(
  source: Place,
  target: Place,
  scope: Scope,
  derive: (scope: Scope) => Mapping | undefined,
): Mapping | undefined {
  if (source.root.$defs === undefined) return derive(scope);
  const id = canonicalJson(
    [source, target].map(({ schema, root }) =>
      alternativesOf(schema, root).filter((shape) => !isNull(shape)),
    ),
  );
  const again = scope.enclosing.get(id);
  const isPlain = !touches(scope.intent, source.path, target.path);
  if (again && isPlain) return again(source, target);
  if (isPlain && scope.carried.includes(id)) return carry(source, target);
  const leaks = scope.intent.moves.some(
    ({ from, to }) => isBeneath(from, source.path) !== isBeneath(to, target.path),
  );
  if (leaks) return derive(scope);

  const supposing = (inner: (source: Place, target: Place) => Mapping): Mapping | undefined =>
    derive({ ...scope, enclosing: new Map([...scope.enclosing, [id, inner]]) });
  const carriedBefore = scope.carried.length;
  let recurs = false;
  const first = supposing((from, to) => {
    recurs = true;
    return carry(from, to);
  });
  if (first?.kind === "carry" && isPlain) scope.carried.push(id);
  // What was found to be carried on the way rested on an assumption that has just failed.
  if (first?.kind !== "carry" && recurs) scope.carried.length = carriedBefore;
  if (!recurs || first?.kind === "carry") return first;
  const body = supposing(({ path }) => ({ kind: "recur", id, from: path }));
  const types = { fromType: presentType(source), type: presentType(target) };
  return body && { kind: "recursive", id, from: source.path, ...types, body };
}
