// Proves that every value of one schema fits another, by treating schemas as sets of values.
//
// 1. prepare.ts puts both schemas under one set of definitions, in a Space, which caches the work.
// 2. A Term is an intersection of schemas. expand.ts rewrites it in disjunctive normal form: a union
//    of Shapes, each with one JSON type, plain keywords and schemas that it excludes.
// 3. `includes` holds if each shape of the source is covered by the target's shapes. A few values
//    are tested one by one. Otherwise gaps.ts lists each demand of a target that the source may
//    fail, and asks `includes` about fields and items. No gap means that the target covers it.
// 4. If no one target does, the source is split along one target's gaps, and the other targets must
//    cover each piece: 1..10 lies in 1..5 or 6..10, since its piece "over 5" lies in the second.
//
// Recursion is handled by coinduction: a claim is assumed while it is being proved. The prover is
// sound and incomplete: "no" means "not proved", which is also its answer once its steps run out.
import type { Json } from "../../../runtime/core/json.js";
import type { Schema } from "../../../runtime/core/schema-types.js";
import { withoutWording } from "../../../runtime/schema/keywords.js";
import { mapSubschemas } from "../../../runtime/schema/walk.js";
import {
  fieldTerm,
  itemTerm,
  knownNames,
  namesSameFields,
  requiredNames,
  restTerm,
  tupleLength,
} from "./children.js";
import { haveOtherTags, optionalTag, ownCalls, sharedCalls } from "./declared.js";
import { gapsBetween } from "./gaps.js";
import { mentionsUnevaluated } from "./prepare.js";
import {
  isContainer,
  isListed,
  NOTHING,
  schemasOf,
  sizeOf,
  termOf,
  type Shape,
  type Term,
} from "./shape.js";
import type { Space } from "./space.js";

/** Counted in steps, not time, so that every machine gives the same verdict. */
const MOST_STEPS = 600_000;
const MOST_DEPTH = 250;

export class Prover {
  readonly #verdicts = new Map<string, boolean>();
  /** Claims proved or assumed, oldest first. A later one may rest on an earlier one. */
  readonly #assumptions: string[] = [];
  /** With `unevaluated*` anywhere, `fits` is not asked about objects and arrays. */
  readonly #canTestContainers: boolean;
  readonly #assertionIds = new Map<Schema, number>();
  #steps = 0;
  #depth = 0;

  constructor(
    readonly space: Space,
    schemas: Schema[],
  ) {
    this.#canTestContainers = ![space.root, ...schemas].some(mentionsUnevaluated);
  }

  /** The comparison has used up its steps, so the walk and the search for witnesses should stop too. */
  get isOutOfSteps(): boolean {
    return this.#steps + this.space.lookups > MOST_STEPS;
  }

  /** Whether every value of `source` is in `target`. A recursive schema may assume its own claim. */
  includes(source: Term, target: Term): boolean {
    if (this.isOutOfSteps) return false;
    const { space } = this;
    const given = schemasOf(source).map((schema) => space.id(schema));
    const wanted = schemasOf(target).filter(
      (schema) => schema !== true && !given.includes(space.id(schema)),
    );
    if (wanted.length === 0) return true;
    // Without wording, the many described references to one definition are one claim.
    const idOf = (schema: Schema): number => this.assertionsId(schema);
    const claim = `${space.key(source, idOf)} in ${space.key(termOf(...wanted), idOf)}`;
    const known = this.#verdicts.get(claim);
    if (known !== undefined) return known;

    const mark = this.#assumptions.push(claim) - 1;
    this.#verdicts.set(claim, true);
    const targets = space.shapes(termOf(...wanted));
    if (space.shapes(source).every((shape) => this.covers(shape, targets))) return true;
    for (const dependent of this.#assumptions.splice(mark)) this.#verdicts.delete(dependent);
    this.#verdicts.set(claim, false);
    return false;
  }

  covers(source: Shape, targets: Shape[]): boolean {
    return this.uncovered(source, targets) === undefined;
  }

  isEmpty(shape: Shape): boolean {
    return this.covers(shape, []);
  }

  /** Whether a value of the shape may also fit `schema`, going by their plain keywords. */
  allows(shape: Shape, schema: Schema): boolean {
    return this.space.refine(shape, schema).some((both) => !this.#contradicts(both));
  }

  /** Whether two shapes may share a value, going by their plain keywords. */
  overlap(a: Shape, b: Shape): boolean {
    return a.kind === b.kind && !this.#contradicts({ ...a, parts: [...a.parts, ...b.parts] });
  }

  /** Those of `targets` that neither their kind nor a tag sets apart from `source`. */
  candidates(source: Shape, targets: Shape[]): Shape[] {
    const alike = targets.filter(({ kind }) => kind === source.kind);
    if (source.kind !== "object" || alike.length < 2) return alike;
    return alike.filter((target) => !haveOtherTags(this.space, source, target));
  }

  /** The same as `allows`, but quick to see that a branch has another tag. */
  meets(shape: Shape, branch: Schema): boolean {
    const isApart = (other: Shape): boolean =>
      other.kind !== shape.kind ||
      (shape.kind === "object" && haveOtherTags(this.space, shape, other));
    return !this.space.shapes(termOf(branch)).every(isApart) && this.allows(shape, branch);
  }

  /** Equal for schemas that differ only in their wording. */
  assertionsId(schema: Schema): number {
    const id = this.#assertionIds.get(schema) ?? this.space.id(assertionsOf(schema));
    this.#assertionIds.set(schema, id);
    return id;
  }

  /** A piece of `source` that is not proved to lie in the union of `targets`, if there is one. */
  uncovered(source: Shape, targets: Shape[]): Shape | undefined {
    this.#steps += 1;
    if (this.#depth > MOST_DEPTH || this.isOutOfSteps) return source;
    this.#depth += 1;
    const piece = this.#subtractCalls(source, this.candidates(source, targets));
    this.#depth -= 1;
    return piece;
  }

  /** A field of another branch counts as declared only in a call that fits that branch. */
  #subtractCalls(source: Shape, targets: Shape[]): Shape | undefined {
    if (!source.overlapping?.length) return this.#subtract(source, targets);
    const plain = this.#subtract(ownCalls(source), targets);
    if (plain !== undefined) return plain;
    if (targets.some((target) => this.#hasNoGap(source, target))) return undefined;
    for (const mixed of sharedCalls(source)) {
      const piece = this.uncovered(mixed, targets);
      if (piece !== undefined) return piece;
    }
    return undefined;
  }

  #hasNoGap(source: Shape, target: Shape): boolean {
    return gapsBetween(this, source, target).next().done === true;
  }

  #subtract(source: Shape, targets: Shape[]): Shape | undefined {
    const { space } = this;
    const listed = targets.filter(isListed).flatMap((target) => space.members(target) ?? []);
    const members = this.#members(source, listed.length);
    if (members !== undefined) {
      return members.every((value) => targets.some((target) => space.admits(target, value)))
        ? undefined
        : source;
    }
    const tags =
      targets.length < 2 ? [] : targets.map((target) => optionalTag(space, source, target));
    // Targets with the same fields go first: they are the likeliest to succeed, and failing is costly.
    const likely = targets
      .filter((_, index) => tags[index] === undefined)
      .toSorted((a, b) => Number(namesSameFields(source, b)) - Number(namesSameFields(source, a)));
    if (likely.some((target) => this.#hasNoGap(source, target)) || this.#contradicts(source))
      return undefined;

    // Values that send their optional tag fit few targets, so a counterexample is found soonest there.
    const tag = tags.find((name) => name !== undefined);
    for (const tagged of tag === undefined ? [] : space.refine(source, { required: [tag] })) {
      const piece = this.uncovered(tagged, targets);
      if (piece !== undefined) return piece;
    }

    // "A without B lies in C" is "A lies in B or C".
    const ruledOut = source.excluded.flatMap((schema) => space.shapes(termOf(schema)));
    const positive = { ...source, excluded: [] };
    const near = [...this.candidates(source, ruledOut), ...targets].filter((target) =>
      this.overlap(positive, target),
    );
    const isPlain = [source, ...near].every(({ excluded }) => excluded.length === 0);
    if (isPlain && near.length < 2) return source;
    const piece = this.#splitAlong(positive, near);
    return piece && { ...piece, excluded: [...piece.excluded, ...source.excluded] };
  }

  /** Splits `source` by the gaps of one target. The other targets must cover each piece. */
  #splitAlong(source: Shape, targets: Shape[]): Shape | undefined {
    const misses = targets.map((target) => ({
      target,
      gaps: [...gapsBetween(this, source, target)],
    }));
    const violations = misses.map(({ gaps }) =>
      gaps.map(({ violation }) => this.space.id(violation)),
    );
    const shareGap = violations[0]?.some((id) => violations.every((ids) => ids.includes(id)));
    const excludes = misses.some(({ gaps }) => gaps.some(({ topic }) => topic === "exclusion"));
    if (shareGap && !excludes) return source;
    const [best] = misses
      .filter(({ gaps }) => gaps.every(({ splits }) => splits))
      .toSorted((a, b) => a.gaps.length - b.gaps.length);
    if (best === undefined) return source;
    const others = targets.filter((target) => target !== best.target);
    for (const missed of best.gaps.flatMap(({ violation }) =>
      this.space.refine(source, violation),
    )) {
      const piece = this.uncovered(missed, others);
      if (piece !== undefined) return piece;
    }
    return undefined;
  }

  #members(shape: Shape, limit?: number): Json[] | undefined {
    return isContainer(shape) && !this.#canTestContainers
      ? undefined
      : this.space.members(shape, limit);
  }

  #contradicts(shape: Shape): boolean {
    this.#steps += 1;
    if (this.isOutOfSteps) return false;
    const members = this.#members(shape);
    if (members !== undefined) return members.length === 0;
    const { least, most } = sizeOf(shape);
    if (least > most) return true;
    const isEmptyTerm = (term: Term): boolean => this.includes(term, NOTHING);
    if (shape.kind === "array") {
      const length = Math.min(least, tupleLength(shape) + 1);
      return Array.from({ length }, (_, index) => itemTerm(shape, index)).some(isEmptyTerm);
    }
    if (shape.kind !== "object") return false;
    const { space } = this;
    const isForbidden = (name: string): boolean => isEmptyTerm(fieldTerm(space, shape, name));
    const required = requiredNames(shape);
    if (required.length > most || required.some(isForbidden)) return true;
    if (least <= required.length || !isEmptyTerm(restTerm(space, shape))) return false;
    return knownNames(space, shape).filter((name) => !isForbidden(name)).length < least;
  }
}

function assertionsOf(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  return mapSubschemas(withoutWording(schema, "$defs"), assertionsOf);
}
