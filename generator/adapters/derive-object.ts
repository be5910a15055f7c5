// Mappings of objects: each field of the target is traced back to where its value comes from.
import type { Json } from "../../runtime/core/json.js";
import { isBeneath, originOf, samePath, startsWith } from "../../runtime/core/path.js";
import { fits } from "../../runtime/schema/faults.js";
import { fieldsOf, isClosed } from "../../runtime/schema/view/index.js";
import { deriveValue } from "./derive-value.js";
import type { Move } from "./intent.js";
import { checkLeftover, leftoversOf, takeReplaced, type Leftover } from "./leftovers.js";
import {
  anyOf,
  carries,
  isCertain,
  todo,
  type Case,
  type Field,
  type Mapping,
  type ObjectMapping,
} from "./mapping.js";
import { brokenRules, lostConditionals, othersOf } from "./object-rules.js";
import {
  carry,
  fieldPlace,
  filledDefault,
  findOrigin,
  knowing,
  objectAt,
  type Origin,
  type Place,
  type Scope,
  type Shape,
} from "./scope.js";
import { impossibleField, schemasAt } from "./shapes.js";

export function deriveObject(source: Shape, target: Shape, outer: Scope): Mapping {
  const impossible = impossibleField(target.schema);
  if (impossible !== undefined && impossibleField(source.schema) === undefined) {
    return todo(outer.wording.impossible([...target.path, impossible]));
  }
  const moves = outer.intent.moves.filter((move) => appliesTo(move, source, target));
  const intent = { ...outer.intent, moves };
  const scope = { ...outer, intent, parents: [source, ...outer.parents] };
  const leftovers = leftoversOf(source, target, scope);
  const loses = leftovers.length > 0;
  const fields = deriveFields(source, target, leftovers, scope);
  const checks = leftovers.flatMap((leftover) => checkLeftover(leftover, scope));

  const names = new Set([...fieldsOf(source.schema).keys(), ...fields.map(({ name }) => name)]);
  for (const field of fields)
    if (carries(field, [...source.path, field.name])) names.delete(field.name);
  const others = othersOf(source, target, scope.side);
  const mapping: ObjectMapping = {
    kind: "object",
    type: target.type,
    checks: [...checks, ...brokenRules({ source, target, fields, changed: names }, scope)],
    fields,
    inherited: inheritedIn(target, fields),
    merges: loses || fields.some(({ cases, otherwise }) => cases.length > 0 && otherwise),
    ...(others && { others }),
  };
  const isSame = names.size === 0 && mapping.checks.length + mapping.inherited.length === 0;
  const isKept = isSame && !mustRebuild(source, target, scope);
  const lost = isKept && scope.side === "output" ? [] : lostConditionals(source, target, scope);
  if (isKept && lost.length === 0) return carry(source, target);
  return { ...mapping, checks: [...mapping.checks, ...lost] };
}

/** In a union, a move applies only to the branches that have both its old path and its new one. */
function appliesTo({ from, to }: Move, source: Shape, target: Shape): boolean {
  if (!isBeneath(from, source.path) || !isBeneath(to, target.path)) return true;
  return (
    schemasAt(source.schema, from.slice(source.path.length), source.root).length > 0 &&
    schemasAt(target.schema, to.slice(target.path.length), target.root).length > 0
  );
}

/** An open result may hold fields that it does not declare, and that an old reader would misread. */
function mustRebuild(source: Shape, target: Shape, { side }: Scope): boolean {
  // The runtime itself carries or refuses the undeclared fields of arguments.
  if (side === "input" || isClosed(source.schema)) return false;
  const declared = fieldsOf(source.schema);
  const readsMore = [...fieldsOf(target.schema).keys()].some((name) => !declared.has(name));
  return readsMore || othersOf(source, target, side) === undefined;
}

/**
 * Builds an object that the source lacks, where fields move into it from elsewhere. With `always`
 * it is built even if none of them is there.
 */
export function deriveUnsourced(place: Place, scope: Scope, always = false): Case | undefined {
  const target = objectAt(place);
  const when = anyOf(
    scope.intent.moves
      .filter(({ to, manual }) => !manual && isBeneath(to, place.path))
      .flatMap(({ from }) => findOrigin(from, scope) ?? [])
      .map(({ guards }) => guards),
  );
  const isFilled = scope.intent.fills.some(({ path }) => isBeneath(path, place.path));
  if (target === undefined || (when.length === 0 && !(always && isFilled))) return undefined;
  const inner = always || when.length > 1 ? scope : knowing(scope, when.flat());
  const fields = deriveFields(undefined, target, [], inner);
  const checks = brokenRules({ target, fields, changed: new Set() }, inner);
  const merges = always || fields.some(({ cases, otherwise }) => cases.length > 0 && otherwise);
  const inherited = inheritedIn(target, fields);
  const gives: Mapping = { kind: "object", type: target.type, checks, fields, inherited, merges };
  return { when: always ? [[]] : when, gives };
}

function inheritedIn(target: Shape, fields: Field[]): string[] {
  return [...fieldsOf(target.schema).keys()].filter(
    (name) => name in Object.prototype && !fields.some((field) => field.name === name),
  );
}

function deriveFields(
  source: Shape | undefined,
  target: Shape,
  leftovers: Leftover[],
  scope: Scope,
): Field[] {
  return [...fieldsOf(target.schema)].flatMap(([name, schema]) => {
    const place = fieldPlace(target, name, schema);
    const origin = traceBack(place, source, scope);
    const cases = deriveField(place, origin, leftovers, scope);
    if (cases.length === 0) return [];
    const field = {
      name,
      type: place.type,
      cases,
      mirrors: cases.length === 1 ? origin?.place.path : undefined,
    };
    const certain = cases.findIndex(({ when }) => isCertain(when));
    if (certain === -1) return [field];
    return [{ ...field, cases: cases.slice(0, certain), otherwise: cases[certain]?.gives }];
  });
}

function traceBack(place: Place, parent: Shape | undefined, scope: Scope): Origin | undefined {
  const move = scope.intent.moves.find(({ to }) => samePath(to, place.path));
  if (move !== undefined) return move.manual ? undefined : findOrigin(move.from, scope);
  const path = originOf(place.path, scope.intent.moves);
  return path && parent && startsWith(path, parent.path) ? findOrigin(path, scope) : undefined;
}

/** A field's sources, in order: its old value, fields that move into it, then a backfill or default. */
function deriveField(
  place: Place,
  origin: Origin | undefined,
  leftovers: Leftover[],
  scope: Scope,
): Case[] {
  const cases: Case[] = [];
  if (origin !== undefined) {
    const gives = deriveValue(origin.place, place, knowing(scope, origin.guards));
    cases.push({ when: [origin.guards], gives });
    // One todo covers the field, whether or not it was sent.
    if (gives.kind === "todo" && !place.optional && fallbackOf(place, scope) === undefined) {
      return [{ when: [[]], gives }];
    }
    if (origin.guards.length === 0) return cases;
  }
  const fallback = fallbackOf(place, scope);
  const without = origin ? { ...scope, vacant: [...scope.vacant, origin.place.path] } : scope;
  const isMovedInto = scope.intent.moves.some(({ to }) => isBeneath(to, place.path));
  const always = fallback === undefined && (!place.optional || (!origin && !isMovedInto));
  const built = deriveUnsourced(place, without, always);
  if (built !== undefined) cases.push(built);
  if (built !== undefined && isCertain(built.when)) return cases;

  const question = scope.intent.questions.find(
    ({ about, to }) =>
      about === "default" &&
      samePath(to, place.path) &&
      filledDefault(place, "input") !== undefined,
  );
  if (question !== undefined) {
    cases.push({ when: [[]], gives: todo(question.message) });
  } else if (fallback !== undefined) {
    // A backfill has been checked against only one branch of a union.
    const gives: Mapping = fits(place.schema, fallback, place.root)
      ? { kind: "value", value: fallback }
      : todo(scope.wording.unfitBackfill(fallback, place.path));
    cases.push({ when: [[]], gives });
  } else if (!place.optional) {
    const message = origin
      ? scope.wording.mayBeAbsent(place.path)
      : scope.wording.missing(place.path, takeReplaced(leftovers, place, scope));
    cases.push({ when: [[]], gives: todo(message) });
  }
  return cases;
}

/** A backfill, or a required field's default. The runtime itself fills in an optional field's default. */
function fallbackOf(place: Place, scope: Scope): Json | undefined {
  const fill = scope.intent.fills.find(({ path }) => samePath(path, place.path));
  if (fill !== undefined) return fill.value;
  return place.optional ? undefined : filledDefault(place, scope.side);
}
